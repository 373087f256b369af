/* The release that these headers belong to. */
#ifndef SMALTO_VERSION_H
#define SMALTO_VERSION_H

#define SMALTO_VERSION "0.2.0"

#endif
