/* Telling whether two models are the same, and loading the same one elsewhere. */
#ifndef SMALTO_SYSTEM_IDENTITY_H
#define SMALTO_SYSTEM_IDENTITY_H

#include "base/packet.h"
#include "system/model.h"

/* A SHA-256 of the contents of every file that the model uses besides its own. False if memory ran
 * out. */
bool identity_of_files(char hash[SHA256_TEXT_SIZE], const model *loop);

/* Writes what another process needs to load the model, which must have come from a file. */
void identity_pack(packet *message, const model *loop);

/* Loads that model, and refuses it if its files are not the same here. */
smalto_status identity_load(model **loaded, packet *message, smalto_error *error);

#endif
