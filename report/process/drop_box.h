/* A temporary folder for the files of a program's processes. They may change their user, so anyone
 * can create files in it, but only whoever was told its name can find it. */
#pragma once

struct drop_box {
    char *path, *outer_path;
};

/* The path has the word in it. It ends the command if it fails. */
struct drop_box drop_box_make(const char *word);
void drop_box_remove(struct drop_box *box);

/* Removes it too. */
_Noreturn void drop_box_die(struct drop_box *box, int error);
