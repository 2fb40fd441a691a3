#pragma once

#define AGLET_VERSION "0.4.4"
