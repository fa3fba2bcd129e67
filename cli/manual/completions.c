/* Each script has one function that describes the options of a filter or of the run, which is made
 * from the tables, and a fixed one that completes from that. */
#include <string.h>

#include "manual/pages.h"
#include "manual/text.h"

static bool takes_file(const sfu_param_info *option) {
    return option->kind == CLI_PARAM_FILE || option->kind == CLI_PARAM_OUTPUT_FILE ||
           option->kind == SFU_PARAM_WEIGHTS;
}

/* A case of the shell for each filter, and one named "run". */
static void write_cases(FILE *stream, void (*write_option)(FILE *, const sfu_param_info *)) {
    fputs("_sfumato_options() {\n    case $1 in\n", stream);
    for (size_t f = 0;; f++) {
        const sfu_filter_info *filter = sfu_filter_at(f);
        fprintf(stream, "    %s) known+=(\n", filter ? filter->name : "run");
        for (size_t i = 0; cli_option_at(filter, i); i++)
            write_option(stream, cli_option_at(filter, i));
        fputs("    ) ;;\n", stream);
        if (!filter)
            break;
    }
    fputs("    esac\n}\n\n", stream);
}

static void write_bash_option(FILE *stream, const sfu_param_info *option) {
    const char *kind = option->kind == SFU_PARAM_FLAG     ? "flag"
                       : option->kind == CLI_PARAM_FOLDER ? "folder"
                       : takes_file(option)               ? "file"
                                                          : "word";
    for (int form = 0; form < (option->short_name ? 2 : 1); form++) {
        if (form == 0)
            fprintf(stream, "        [--%s]='%s:", option->name, kind);
        else
            fprintf(stream, "        [-%c]='%s:", option->short_name, kind);
        for (size_t i = 0; cli_option_word_at(option, i); i++)
            fprintf(stream, " %s", cli_option_word_at(option, i));
        fputs("'\n", stream);
    }
}

static const char bash_body[] =
    "_sfumato() {\n"
    "    local current=${COMP_WORDS[COMP_CWORD]} option=${COMP_WORDS[COMP_CWORD - 1]}\n"
    "    local topic='' word words='' kind=file\n"
    "    local -A known=()\n"
    "    for word in \"${COMP_WORDS[@]:1:COMP_CWORD-1}\"; do\n"
    "        if [[ $word == + ]]; then\n"
    "            topic=''\n"
    "        elif [[ -z $topic && \" $_sfumato_topics \" == *\" $word \"* ]]; then\n"
    "            topic=$word\n"
    "        fi\n"
    "    done\n"
    "    _sfumato_options \"$topic\"\n"
    "    _sfumato_options run\n"
    "    # Bash cuts --name=value into three words.\n"
    "    if [[ $current == = ]]; then\n"
    "        current=''\n"
    "    elif [[ $option == = ]]; then\n"
    "        option=${COMP_WORDS[COMP_CWORD - 2]}\n"
    "    fi\n"
    "    if [[ $option == -* && ${known[$option]:-flag:} != flag: ]]; then\n"
    "        kind=${known[$option]%%:*} words=${known[$option]#*:}\n"
    "    elif [[ $current == -* ]]; then\n"
    "        kind=word words=${!known[*]}\n"
    "    elif [[ -z $topic ]]; then\n"
    "        kind=word words=$_sfumato_topics\n"
    "    fi\n"
    "    mapfile -t COMPREPLY < <(\n"
    "        compgen -W \"$words\" -- \"$current\"\n"
    "        [[ $kind != file ]] || compgen -f -- \"$current\"\n"
    "        [[ $kind != folder ]] || compgen -d -- \"$current\"\n"
    "    )\n"
    "    [[ $kind == word ]] || compopt -o filenames 2>/dev/null\n"
    "    return 0\n"
    "}\n\n"
    "complete -F _sfumato sfumato\n";

void cli_write_bash_completion(FILE *stream) {
    fputs("# shellcheck shell=bash\n_sfumato_topics='", stream);
    for (size_t i = 0; cli_topic_at(i); i++)
        fprintf(stream, "%s%s", i ? " " : "", cli_topic_at(i));
    fputs("'\n\n", stream);
    write_cases(stream, write_bash_option);
    fputs(bash_body, stream);
}

/* Text inside single quotes, in a specification for _arguments or _describe. */
static void write_zsh_text(FILE *stream, const char *text) {
    for (; *text; text++) {
        if (*text == '\'')
            fputs("'\\''", stream);
        else
            fprintf(stream, "%s%c", strchr("[]:\\", *text) ? "\\" : "", *text);
    }
}

static void write_zsh_option(FILE *stream, const sfu_param_info *option) {
    bool flag = option->kind == SFU_PARAM_FLAG;
    fputs("        ", stream);
    if (option->short_name)
        fprintf(stream, "{-%c%s,--%s%s}'[", option->short_name, flag ? "" : "+", option->name,
                flag ? "" : "=");
    else
        fprintf(stream, "'--%s%s[", option->name, flag ? "" : "=");
    write_zsh_text(stream, option->help);
    fputc(']', stream);
    if (!flag)
        fprintf(stream, ":%s:", option->name);
    if (cli_option_word_at(option, 0)) {
        fputs(takes_file(option) ? "{_files; compadd --" : "{compadd --", stream);
        for (size_t i = 0; cli_option_word_at(option, i); i++) {
            fputc(' ', stream);
            write_zsh_text(stream, cli_option_word_at(option, i));
        }
        fputc('}', stream);
    } else if (takes_file(option) || option->kind == CLI_PARAM_FOLDER) {
        fputs(takes_file(option) ? "_files" : "_files -/", stream);
    }
    fputs("'\n", stream);
}

static const char zsh_body[] = "local -a known names=(${topics%%:*})\n"
                               "local -i i start=0\n"
                               "for ((i = 2; i < CURRENT; i++)); do\n"
                               "    if [[ $words[i] == + ]]; then\n"
                               "        start=0\n"
                               "    elif ((!start && ${names[(Ie)$words[i]]})); then\n"
                               "        start=i\n"
                               "    fi\n"
                               "done\n"
                               "_sfumato_options run\n"
                               "if ((start)); then\n"
                               "    _sfumato_options $words[start]\n"
                               "    words=(\"${(@)words[start,-1]}\")\n"
                               "    ((CURRENT -= start - 1))\n"
                               "    _arguments -S $known '*:file:_files'\n"
                               "else\n"
                               "    _arguments -S $known '*:filter:{_describe filter topics}'\n"
                               "fi\n";

void cli_write_zsh_completion(FILE *stream) {
    fputs("#compdef sfumato\n\nlocal -a topics=(\n", stream);
    for (size_t i = 0; cli_topic_at(i); i++) {
        fprintf(stream, "    '%s:", cli_topic_at(i));
        write_zsh_text(stream, cli_topic_summary(cli_topic_at(i)));
        fputs("'\n", stream);
    }
    fputs(")\n\n", stream);
    write_cases(stream, write_zsh_option);
    fputs(zsh_body, stream);
}
