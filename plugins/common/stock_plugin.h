#ifndef SEXTANT_PLUGINS_COMMON_STOCK_PLUGIN_H
#define SEXTANT_PLUGINS_COMMON_STOCK_PLUGIN_H

/* Loads and starts the plugin that Slurm would have used without Sextant: the first file of this
 * name in PluginDir, outside Sextant's own folder, that fits this Slurm and has all the symbols.
 * names ends with NULL. Returns its handle, or NULL. */
void *sx_stock_plugin_load(const char *file, const char *const *names, void **symbols);

/* Stops it. Accepts NULL. */
void sx_stock_plugin_unload(void *handle);

#endif
