#pragma once

#define AGLET_VERSION "0.3.0"
