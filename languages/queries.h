// The tree-sitter grammars, and the queries of each. The captures:
//   @function, @type, @value  a definition, with its @name; the body is its field `body`, or else @body
//   @reference                a name that is called, used as a type or imported
//   @import                   a module or a path; with @member, a name from it, which may be a module too
//   @props                    the declaration of what a component takes, which counts as a definition of its file's
//   name
//   @script                   embedded JavaScript or TypeScript, which is outlined in turn
//   @_verb                    only for `#any-of?`, the one predicate that is evaluated
//   @local                    a function with no name, whose definitions are left out like those of any other
// Of two patterns that find the same name, a function wins over a type, and a type over a value.
#pragma once

#include <string_view>

struct TSLanguage;

extern "C" {
const TSLanguage* tree_sitter_bash();
const TSLanguage* tree_sitter_c();
const TSLanguage* tree_sitter_c_sharp();
const TSLanguage* tree_sitter_cpp();
const TSLanguage* tree_sitter_css();
const TSLanguage* tree_sitter_dart_orchard();
const TSLanguage* tree_sitter_elixir();
const TSLanguage* tree_sitter_go();
const TSLanguage* tree_sitter_hcl();
const TSLanguage* tree_sitter_html();
const TSLanguage* tree_sitter_java();
const TSLanguage* tree_sitter_javascript();
const TSLanguage* tree_sitter_json();
const TSLanguage* tree_sitter_kotlin();
const TSLanguage* tree_sitter_lua();
const TSLanguage* tree_sitter_make();
const TSLanguage* tree_sitter_markdown();
const TSLanguage* tree_sitter_php();
const TSLanguage* tree_sitter_python();
const TSLanguage* tree_sitter_ruby();
const TSLanguage* tree_sitter_rust();
const TSLanguage* tree_sitter_scala();
const TSLanguage* tree_sitter_sql();
const TSLanguage* tree_sitter_svelte();
const TSLanguage* tree_sitter_swift();
const TSLanguage* tree_sitter_toml();
const TSLanguage* tree_sitter_tsx();
const TSLanguage* tree_sitter_typescript();
const TSLanguage* tree_sitter_yaml();
const TSLanguage* tree_sitter_zig();
}

namespace languages::queries {
constexpr std::string_view bash = R"(
(function_definition name: (word) @name) @function
(program (variable_assignment name: (variable_name) @name) @value)
(command_name (word) @reference)
(command name: (command_name) @_verb . argument: (_) @import (#any-of? @_verb "source" "."))
)";

// The name of a function or variable is found by following `declarator` fields down from @name.
constexpr std::string_view c = R"(
(function_definition declarator: (_) @name) @function
(declaration declarator: [(function_declarator) (pointer_declarator declarator: (function_declarator))] @name) @function
(preproc_function_def name: (_) @name) @function
(struct_specifier name: (_) @name body: (_)) @type
(union_specifier name: (_) @name body: (_)) @type
(enum_specifier name: (_) @name body: (_)) @type
(type_definition declarator: (_) @name) @type
(field_declaration declarator: [(function_declarator) (pointer_declarator declarator: (function_declarator))] @name) @function
(field_declaration declarator: (_) @name) @value
(declaration declarator: (_) @name) @value
(enumerator name: (_) @name) @value
(preproc_def name: (_) @name value: (_)) @value
(call_expression function: [(identifier) @reference (field_expression field: (field_identifier) @reference)])
(type_identifier) @reference
(preproc_include path: (_) @import)
)";

constexpr std::string_view cpp = R"(
(class_specifier name: (_) @name body: (_)) @type
(alias_declaration name: (_) @name) @type
(concept_definition name: (_) @name) @type
(qualified_identifier name: (identifier) @reference)
(qualified_identifier scope: (namespace_identifier) @reference)
(template_function name: (identifier) @reference)
)";

constexpr std::string_view c_sharp = R"(
(method_declaration name: (_) @name) @function
(constructor_declaration name: (_) @name) @function
(class_declaration name: (_) @name) @type
(struct_declaration name: (_) @name) @type
(record_declaration name: (_) @name) @type
(interface_declaration name: (_) @name) @type
(enum_declaration name: (_) @name) @type
(delegate_declaration name: (_) @name) @type
(property_declaration name: (_) @name) @value
(enum_member_declaration name: (_) @name) @value
(field_declaration (variable_declaration (variable_declarator name: (_) @name))) @value
(invocation_expression function: [(identifier) @reference (member_access_expression name: (identifier) @reference)])
(object_creation_expression type: (identifier) @reference)
(variable_declaration type: (identifier) @reference)
(parameter type: (identifier) @reference)
(generic_name (identifier) @reference)
(base_list (identifier) @reference)
(using_directive [(qualified_name) (identifier)] @import)
)";

constexpr std::string_view go = R"(
(function_declaration name: (_) @name) @function
(method_declaration name: (_) @name) @function
(method_elem name: (_) @name) @function
(type_spec name: (_) @name) @type
(type_alias name: (_) @name) @type
(field_declaration name: (_) @name) @value
(const_spec name: (identifier) @name) @value
(var_spec name: (identifier) @name) @value
(call_expression function: [(identifier) @reference (selector_expression field: (_) @reference)])
(type_identifier) @reference
(import_spec path: (_) @import)
)";

constexpr std::string_view java = R"(
(method_declaration name: (_) @name) @function
(constructor_declaration name: (_) @name) @function
(class_declaration name: (_) @name) @type
(record_declaration name: (_) @name) @type
(interface_declaration name: (_) @name) @type
(annotation_type_declaration name: (_) @name) @type
(enum_declaration name: (_) @name) @type
(enum_constant name: (_) @name) @value
(field_declaration declarator: (variable_declarator name: (_) @name)) @value
(method_invocation name: (_) @reference)
(type_identifier) @reference
(import_declaration (scoped_identifier name: (_) @reference) @import)
)";

constexpr std::string_view ecmascript = R"(
(function_declaration name: (_) @name) @function
(generator_function_declaration name: (_) @name) @function
(method_definition name: (_) @name) @function
(variable_declarator name: (identifier) @name
  value: [(arrow_function body: (_) @body) (function_expression body: (_) @body)]) @function
(assignment_expression left: (member_expression property: (_) @name) right: (function_expression body: (_) @body)) @function
(class_declaration name: (_) @name) @type
(variable_declarator name: (identifier) @name) @value
(call_expression function: [(identifier) @reference (member_expression property: (_) @reference)])
(new_expression constructor: (identifier) @reference)
(import_specifier name: (_) @reference)
(import_clause (identifier) @reference)
(import_statement source: (_) @import)
(export_statement source: (_) @import)
(call_expression function: (identifier) @_verb arguments: (arguments . (string) @import)
  (#any-of? @_verb "require"))
[(arrow_function) (function_expression)] @local
)";

constexpr std::string_view javascript = R"(
(field_definition property: (_) @name) @value
(class_heritage (identifier) @reference)
)";

constexpr std::string_view typescript = R"(
(function_signature name: (_) @name) @function
(method_signature name: (_) @name) @function
(abstract_method_signature name: (_) @name) @function
(public_field_definition name: (_) @name value: (arrow_function body: (_) @body)) @function
(abstract_class_declaration name: (_) @name) @type
(interface_declaration name: (_) @name) @type
(type_alias_declaration name: (_) @name) @type
(enum_declaration name: (_) @name) @type
(public_field_definition name: (_) @name) @value
(interface_body (property_signature name: (property_identifier) @name) @value)
(type_alias_declaration value: (object_type (property_signature name: (property_identifier) @name) @value))
(enum_assignment name: (_) @name) @value
(extends_clause value: (identifier) @reference)
(type_identifier) @reference
(call_expression function: (identifier) @_verb (#any-of? @_verb "defineProps" "defineEmits" "defineModel" "withDefaults")) @props
(variable_declarator value: (call_expression function: (identifier) @_verb) (#any-of? @_verb "$props")) @props
(export_statement declaration: (lexical_declaration "let")) @props
(pair key: (property_identifier) @_verb (#any-of? @_verb "props" "emits")) @props
)";

constexpr std::string_view component = "(script_element (raw_text) @script)";

constexpr std::string_view dart = R"(
(class_definition name: (_) @name) @type
(mixin_declaration (identifier) @name (class_body) @body) @type
(extension_declaration name: (_) @name) @type
(enum_declaration name: (_) @name) @type
(type_alias . (type_identifier) @name) @type
(enum_constant name: (_) @name) @value
(function_declaration signature: (function_signature name: (_) @name)) @function
((method_signature [(function_signature name: (_) @name) (getter_signature name: (_) @name)
  (setter_signature name: (_) @name) (constructor_signature name: (_) @name)
  (factory_constructor_signature (identifier) @name . (formal_parameter_list))]) @function . (function_body) @body)
(declaration [(function_signature name: (_) @name) (getter_signature name: (_) @name)
  (constructor_signature name: (_) @name) (constant_constructor_signature . (const_builtin) . (identifier) @name)]) @function
(declaration (initialized_identifier_list (initialized_identifier . (identifier) @name))) @value
(static_final_declaration . (identifier) @name) @value
(method_invocation function: [(identifier) @reference (unconditional_assignable_selector (identifier) @reference .)])
(type_identifier) @reference
(import_specification (configurable_uri (uri) @import))
)";

constexpr std::string_view elixir = R"(
(call target: (identifier) @_verb (arguments . (alias) @name) (do_block) @body
  (#any-of? @_verb "defmodule" "defprotocol" "defimpl")) @type
(call target: (identifier) @_verb
  (arguments . [(identifier) @name (call target: (identifier) @name) (binary_operator left: (call target: (identifier) @name))])
  (do_block)? @body (#any-of? @_verb "def" "defp" "defmacro" "defmacrop" "defguard" "defdelegate")) @function
(call target: [(identifier) @reference (dot right: (identifier) @reference)])
(alias) @reference
(call target: (identifier) @_verb (arguments . (alias) @import) (#any-of? @_verb "alias" "import" "require" "use"))
)";

constexpr std::string_view hcl = R"(
(config_file (body (block (string_lit (template_literal) @name) . (block_start) @body) @type))
(attribute . (identifier) @name) @value
(get_attr (identifier) @reference)
)";

constexpr std::string_view kotlin = R"(
(function_declaration name: (_) @name (function_body)? @body) @function
(class_declaration name: (_) @name [(class_body) (enum_class_body)]? @body) @type
(object_declaration name: (_) @name (class_body)? @body) @type
(type_alias type: (_) @name) @type
(property_declaration (variable_declaration (identifier) @name)) @value
(enum_entry (identifier) @name) @value
(call_expression . [(identifier) @reference (navigation_expression (identifier) @reference .)])
(user_type (identifier) @reference)
(import (qualified_identifier (identifier) @reference .) @import)
(lambda_literal) @local
)";

constexpr std::string_view lua = R"(
(function_declaration name: [(identifier) @name (dot_index_expression field: (_) @name) (method_index_expression method: (_) @name)]) @function
(assignment_statement (variable_list . [(identifier) @name (dot_index_expression field: (_) @name)])
  (expression_list . (function_definition body: (_) @body))) @function
(assignment_statement (variable_list . [(identifier) @name (dot_index_expression field: (_) @name)])) @value
(function_call name: [(identifier) @reference (dot_index_expression field: (_) @reference) (method_index_expression method: (_) @reference)])
(function_call name: (identifier) @_verb arguments: (arguments . (string) @import) (#any-of? @_verb "require"))
(function_definition) @local
)";

constexpr std::string_view make = R"(
(rule (targets . (word) @name) (recipe)? @body) @function
(define_directive name: (_) @name) @function
(variable_assignment name: (_) @name) @value
(variable_reference (word) @reference)
(include_directive (list (word) @import))
)";

constexpr std::string_view scala = R"(
(function_definition name: (_) @name) @function
(function_declaration name: (_) @name) @function
(class_definition name: (_) @name) @type
(object_definition name: (_) @name) @type
(trait_definition name: (_) @name) @type
(enum_definition name: (_) @name) @type
(type_definition name: (_) @name) @type
(val_definition pattern: (identifier) @name) @value
(var_definition pattern: (identifier) @name) @value
(simple_enum_case name: (_) @name) @value
(call_expression function: [(identifier) @reference (field_expression field: (_) @reference)])
(type_identifier) @reference
(import_declaration path: (identifier) @reference)
(import_declaration) @import
)";

constexpr std::string_view sql = R"(
(create_table (object_reference name: (_) @name)) @type
(create_type (object_reference name: (_) @name)) @type
(create_view (object_reference name: (_) @name)) @type
(create_function (object_reference name: (_) @name) . (function_arguments) (function_body) @body) @function
(object_reference name: (_) @reference)
)";

constexpr std::string_view swift = R"(
(function_declaration name: (simple_identifier) @name) @function
(protocol_function_declaration name: (simple_identifier) @name) @function
(init_declaration "init" @name) @function
(class_declaration name: [(type_identifier) @name (user_type . (type_identifier) @name)]) @type
(protocol_declaration name: (_) @name) @type
(typealias_declaration name: (type_identifier) @name) @type
(property_declaration name: (pattern (simple_identifier) @name) computed_value: (_)? @body) @value
(enum_entry name: (_) @name) @value
(call_expression . [(simple_identifier) @reference (navigation_expression suffix: (navigation_suffix (simple_identifier) @reference))])
(type_identifier) @reference
(import_declaration (identifier) @import)
(lambda_literal) @local
)";

constexpr std::string_view zig = R"(
(function_declaration name: (_) @name) @function
(variable_declaration . (identifier) @name [(struct_declaration) (enum_declaration) (union_declaration)] @body) @type
(variable_declaration . (identifier) @name) @value
(container_field name: (identifier) @name) @value
(call_expression function: [(identifier) @reference (field_expression member: (_) @reference)])
(builtin_function (builtin_identifier) @_verb (arguments . (string) @import) (#any-of? @_verb "@import"))
(test_declaration) @local
)";

constexpr std::string_view php = R"(
(function_definition name: (_) @name) @function
(method_declaration name: (_) @name) @function
(class_declaration name: (_) @name) @type
(interface_declaration name: (_) @name) @type
(trait_declaration name: (_) @name) @type
(enum_declaration name: (_) @name) @type
(enum_case name: (_) @name) @value
(const_declaration (const_element . (name) @name)) @value
(property_declaration (property_element (variable_name (name) @name))) @value
(function_call_expression function: (name) @reference)
(member_call_expression name: (name) @reference)
(scoped_call_expression (name) @reference)
(object_creation_expression (name) @reference)
(named_type (name) @reference)
(base_clause (name) @reference)
(namespace_use_clause (qualified_name (name) @reference) @import)
(require_expression (_) @import)
(require_once_expression (_) @import)
(include_expression (_) @import)
(include_once_expression (_) @import)
)";

constexpr std::string_view python = R"(
(function_definition name: (_) @name) @function
(class_definition name: (_) @name) @type
(assignment left: (identifier) @name) @value
(call function: [(identifier) @reference (attribute attribute: (_) @reference)])
(class_definition superclasses: (argument_list (identifier) @reference))
(type (identifier) @reference)
(import_statement name: [(dotted_name) @import (aliased_import name: (_) @import)])
(import_from_statement module_name: (_) @import
  name: [(dotted_name) @member @reference (aliased_import name: (_) @member @reference)])
(import_from_statement module_name: (_) @import (wildcard_import))
)";

constexpr std::string_view ruby = R"(
(method name: (_) @name) @function
(singleton_method name: (_) @name) @function
(class name: (_) @name) @type
(module name: (_) @name) @type
(assignment left: (constant) @name) @value
(call method: (identifier) @reference)
(constant) @reference
(call method: (identifier) @_verb arguments: (argument_list . (string) @import)
  (#any-of? @_verb "require" "require_relative" "load"))
)";

constexpr std::string_view rust = R"(
(function_item name: (_) @name) @function
(function_signature_item name: (_) @name) @function
(macro_definition name: (_) @name) @function
(struct_item name: (_) @name) @type
(enum_item name: (_) @name) @type
(union_item name: (_) @name) @type
(trait_item name: (_) @name) @type
(type_item name: (_) @name) @type
(impl_item type: [(type_identifier) @name (generic_type type: (type_identifier) @name)]) @type
(const_item name: (_) @name) @value
(static_item name: (_) @name) @value
(field_declaration name: (_) @name) @value
(enum_variant name: (_) @name) @value
(call_expression function: [(identifier) @reference (field_expression field: (_) @reference)])
(scoped_identifier name: (identifier) @reference)
(use_list (identifier) @reference)
(macro_invocation macro: (identifier) @reference)
(type_identifier) @reference
(use_declaration argument: [(scoped_identifier) @import (scoped_use_list path: (_) @import) (use_wildcard (_) @import)])
(mod_item name: (_) @import !body)
)";

// See `Grammar::gaps`. In C, a macro can stand for anything, and the grammar sees both branches of an `#if`.
constexpr std::string_view c_gaps =
    R"( ^ [\ \t]* \# | \b (?! NULL \b ) [A-Z] [A-Z0-9_]{2,} \b | \b __ \w | <<< | \b (?: signals | slots ) :
      | \b emit \b | ^ [\ \t]* (?! (?: if | for | while | switch | else ) \b ) \w+ \ ? \( .* \) \s* \{ )";
constexpr std::string_view c_sharp_gaps = R"( ^ [\ \t]* \# | \b (?: extension | scoped | allows | field ) \b )";
// A bare `&` in JSX text, and TypeScript's newer forms.
constexpr std::string_view ecmascript_gaps =
    R"( > [^<>{}]* & | & [^<>{}]* < | \b export \ type \ \* | [<,] \ ? (?: in | out | const ) \ \w
      | \b (?: accessor | using ) \ \w | \b import \( | \b (?: with | assert ) \ \{ \ ? type )";
// Defaults of type parameters, starred subscripts, and template strings.
constexpr std::string_view python_gaps = R"( \b (?: type | def | class ) \ \w+ \[ [^(]* = | \[ \* | \b t["'] )";
constexpr std::string_view rust_gaps =
    R"( \b (?: unsafe \ extern | safe \ (?: fn | static ) | macro_rules | raw | use< ) | \$ \w | \#\[ unsafe )";
constexpr std::string_view bash_gaps = R"( <> | \d \# | \$\{ [^}]* [^\w}] | \(\( | << | [@?!+*]\( )";
}  // namespace languages::queries
