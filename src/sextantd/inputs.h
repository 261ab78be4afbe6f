#ifndef SEXTANT_SEXTANTD_INPUTS_H
#define SEXTANT_SEXTANTD_INPUTS_H

#define sx_inputs_find(daemon, uid, inputs) sx_engine_input_sizes((daemon)->engine, uid, inputs)

#endif
