// `node trace_processor.js FOLDER` runs the engine of Perfetto's web page, which expects to be a
// worker, with standard input and output for its port.
/* eslint-env node */
"use strict";
const fs = require("fs");
const path = require("path");
const vm = require("vm");

const read = (name) => fs.readFileSync(path.join(process.argv[2], name));
const worker = {
  console: new console.Console(process.stderr),
  importScripts() {},
  location: { href: "" },
  crypto: require("crypto").webcrypto,
  performance: require("perf_hooks").performance,
  XMLHttpRequest: class {
    open(method, name) {
      this.response = read(name);
    }
    send() {}
  },
  setTimeout,
  TextDecoder,
  Uint8Array,
};
worker.self = worker;
vm.runInNewContext(read("engine_bundle.js").toString(), worker);

const port = { postMessage: (bytes) => process.stdout.write(bytes) };
worker.onmessage({ data: port });
process.stdin.on("data", (data) => port.onmessage({ data }));
