#ifndef SEXTANT_INPUTS_SYNTAX_H
#define SEXTANT_INPUTS_SYNTAX_H

#include "inputs/arena.h"

/* The syntax tree of a bash script. */

/* Stands in a value for text that only running the job would tell. */
#define SX_UNKNOWN "\x01"

struct sx_value {
    struct sx_list items; /* a plain variable has one */
    struct sx_list keys;  /* of an associative array */
    bool associative;
};

/* One for each name. The parser finds it, so that using it takes no look-up. */
struct sx_variable {
    const char *name;
    struct sx_value value;
    const struct sx_command *function;
};

enum sx_part_type {
    SX_PART_TEXT,
    SX_PART_VARIABLE,
    SX_PART_COMMAND,    /* $(body) */
    SX_PART_PROCESS,    /* <(body) */
    SX_PART_ARITHMETIC, /* $((first)) */
};

struct sx_part {
    struct sx_part *next;
    enum sx_part_type type;
    bool quoted;
    const char *text; /* for a variable, the operator of ${name[index] OPERATOR first second} */
    char prefix;      /* the # of ${#name}, or the ! of ${!name} */
    struct sx_variable *variable;
    struct sx_word *index, *first, *second;
    struct sx_command *body;
};

struct sx_word {
    struct sx_word *next;
    struct sx_part *parts;
    /* An assignment has its variable. Its value is the parts, or for name=(...) the elements. */
    struct sx_variable *variable;
    struct sx_word *index, *elements;
    bool appends, is_array;
};

enum sx_redirect_type {
    SX_REDIRECT_READ,
    SX_REDIRECT_WRITE,       /* stdout */
    SX_REDIRECT_WRITE_OTHER, /* such as stderr */
    SX_REDIRECT_TEXT,        /* a here-document or a here-string */
    SX_REDIRECT_DUPLICATE,
};

struct sx_redirect {
    struct sx_redirect *next;
    enum sx_redirect_type type;
    struct sx_word *word;
};

enum sx_command_type {
    SX_COMMAND_SIMPLE,     /* words */
    SX_COMMAND_PIPE,       /* first | body */
    SX_COMMAND_AND,        /* first && body */
    SX_COMMAND_OR,         /* first || body */
    SX_COMMAND_NOT,        /* ! body */
    SX_COMMAND_GROUP,      /* { body; } */
    SX_COMMAND_SUBSHELL,   /* (body) */
    SX_COMMAND_IF,         /* if first; then body; else other; fi */
    SX_COMMAND_WHILE,      /* while first; do body; other; done, also for for ((...)) */
    SX_COMMAND_FOR,        /* for variable in words; do body; done */
    SX_COMMAND_CASE,       /* case words in body esac, whose commands are words) body;; */
    SX_COMMAND_FUNCTION,   /* variable() body */
    SX_COMMAND_ARITHMETIC, /* ((words)) */
    SX_COMMAND_TEST,       /* [[ words ]] */
};

struct sx_command {
    struct sx_command *next; /* in its list */
    enum sx_command_type type;
    struct sx_word *words;
    struct sx_redirect *redirects;
    struct sx_variable *variable;
    struct sx_command *first, *body, *other;
};

struct sx_variable *sx_syntax_variable(struct sx_arena *arena, const char *name, size_t length);

/* The length of the variable's name that the text begins with, or 0. */
size_t sx_syntax_name_length(const char *text);

/* Replaces \t, \n, \r and \\. */
const char *sx_syntax_unescape(struct sx_arena *arena, const char *text);

/* The script's list of commands. What it cannot parse it passes over. */
struct sx_command *sx_syntax_parse(struct sx_arena *arena, const char *script);

#endif
