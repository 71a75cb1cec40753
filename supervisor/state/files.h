#pragma once

#include "supervisor/state/history.h"
