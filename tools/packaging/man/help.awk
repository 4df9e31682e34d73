# Turns one --help into the body of a man page. `kind` is overview, command or library; the last is
# the options of `memtrack run` as variables. What a variable does comes from the file `settings`.

function replace(text, old, new,    done, at) {
    for (done = ""; (at = index(text, old)); text = substr(text, at + length(old)))
        done = done substr(text, 1, at - 1) new
    return done text
}

function roff(text) {
    return "\\&" replace(replace(replace(text, "\\", "\\e"), "-", "\\-"), "'", "\\(aq")
}

function without_markdown(text) {
    gsub(/\]\([^)]*\)|[][`]/, "", text)
    gsub(/^ +| +$/, "", text)
    return text
}

function write_entry(term, text,    variable) {
    if (match(text, /^MEMTRACK_[A-Z_]+: /)) {
        variable = substr(text, 1, RLENGTH - 2)
        text = "Takes " substr(text, RLENGTH + 1) ". " effects[variable]
    }
    if (kind == "library" && !variable)
        return
    if (kind == "library")
        term = variable
    else if (kind == "overview")
        term = "memtrack-" term "(1)"
    else if (variable)
        text = "Sets " variable ". " text
    print ".TP\n\\fB" roff(term) "\\fR\n" roff(text)
}

BEGIN {
    while ((getline row < settings) > 0) {
        if (row ~ /^\| `MEMTRACK_/ && split(row, cells, "|") == 6)
            effects[without_markdown(cells[2])] = without_markdown(cells[5])
    }
}

NR == 1 { usage = substr($0, length("usage: ") + 1); next }
/^(options|commands):$/ { in_list = 1; next }
/^$/ { paragraph++; next }
!in_list { prose[paragraph] = prose[paragraph] (prose[paragraph] ? " " : "") $0; next }
/^  [^ ]/ {
    match($0, /^  [^ ]+( [A-Z][A-Z,.]+ )?/)
    terms[++count] = substr($0, 3, RLENGTH - 2)
    texts[count] = substr($0, RLENGTH + 1)
    sub(/ $/, "", terms[count])
    sub(/^ +/, "", texts[count])
    next
}
/^ / { sub(/^ +/, ""); texts[count] = texts[count] " " $0 }

END {
    if (kind == "library") {
        print ".SH NAME\nlibmemtrack \\- Track the GPU memory of a process"
        print ".SH SYNOPSIS\n.B LD_PRELOAD=libmemtrack.so\n.I COMMAND\n.SH ENVIRONMENT"
    } else {
        sub(/\.$/, "", prose[1])
        print ".SH NAME\n" name " \\- " substr(roff(prose[1]), 3) "\n.SH SYNOPSIS\n" roff(usage)
        if (prose[2])
            print ".SH DESCRIPTION\n" roff(prose[2])
        print kind == "overview" ? ".SH COMMANDS" : ".SH OPTIONS"
    }
    for (i = 1; i <= count; i++)
        write_entry(terms[i], texts[i])
}
