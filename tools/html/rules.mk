# Puts the page's template, styles and scripts into the command, each as one string.

HTML_TEMPLATE := tools/html/page.html
HTML_STYLES := $(sort $(wildcard tools/html/*.css))
HTML_SCRIPTS := $(sort $(wildcard tools/html/*.js))

# $(call html_string,NAME,FILES)
html_string = echo 'const unsigned char $(1)[] = {'; \
    cat $(2) | od -An -v -tu1 | sed 's/[0-9][0-9]*/&,/g'; echo '0};'

# The folder itself changes when a file is removed.
$(BUILD)/obj/html_assets.c: $(HTML_TEMPLATE) $(HTML_STYLES) $(HTML_SCRIPTS) tools/html/. \
    tools/html/rules.mk
	@mkdir -p $(@D)
	@{ $(call html_string,html_template,$(HTML_TEMPLATE)); \
	   $(call html_string,html_style,$(HTML_STYLES)); \
	   $(call html_string,html_script,$(HTML_SCRIPTS)); } > $@.new && mv $@.new $@

$(BUILD)/obj/html_assets.o: $(BUILD)/obj/html_assets.c Makefile
	$(CC) $(BASE_CFLAGS) -fPIC $(CFLAGS) -fno-lto -c $< -o $@

$(COMMAND): $(BUILD)/obj/html_assets.o
