/* One tab of headless Chromium, driven by its DevTools protocol. Dialogs are accepted. */
#pragma once

#include "tests/support/harness.h"

void open_browser(const char *url);
void close_browser(void);
void go_to(const char *url);
void set_screen(int width, int height, bool dark);
/* Whether a JavaScript expression, or its promise, is truthy. `$` is document.querySelector. */
PRINTF(1, 2) bool holds(const char *expression, ...);
/* Whether the visible text of that element has the words. */
bool shows(const char *selector, const char *words);
/* Waits until it is there and enabled. */
void click(const char *selector);
void save_screenshot(const char *path);
/* Exceptions, refusals by the content security policy, and addresses asked for: a line each. */
const char *browser_errors(void);
const char *browser_requests(void);
