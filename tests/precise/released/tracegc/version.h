/* The one version number of the headers, the libraries and the command. */
#ifndef TRACEGC_VERSION_H
#define TRACEGC_VERSION_H

#define TRACEGC_VERSION "0.1.0"

#endif
