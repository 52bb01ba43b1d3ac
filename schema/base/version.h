/* The release of all the programs. File formats have versions of their own. */
#pragma once

#define CEPHTRACE_VERSION "0.1.0"
