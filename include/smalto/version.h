/* The release that these headers belong to. */
#ifndef SMALTO_VERSION_H
#define SMALTO_VERSION_H

#define SMALTO_VERSION "0.1.0"

#endif
