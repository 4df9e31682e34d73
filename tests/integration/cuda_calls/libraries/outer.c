/* Only brings the inner library and the driver into one local scope. */
int outer_exists;
