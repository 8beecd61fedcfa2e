"""The vocabulary of node kinds and operators that all languages share.

A grammar's node kind that is not listed keeps its own name. Three entries are not kinds of the
flat tree: `ignored` nodes are dropped, `transparent` nodes hand their children to their parent, and
a `token` only tells versions apart.
"""

SHARED = {
    "ignored": """comment line_comment block_comment html_comment documentation_comment hash_bang_line
        shebang shebang_directive line_continuation string_start string_end interpolation_start
        interpolation_quote interpolation_brace php_end_tag heredoc_start heredoc_end
        preproc_region preproc_endregion empty_statement uninterpreted""",
    "transparent": """parenthesized_expression expression_statement argument_list arguments argument
        value_arguments value_argument bracketed_argument_list subscript_argument_list statement_list
        expression_list literal_element condition_clause type_annotation named_type function_body
        annotation_argument_list attribute_argument_list attribute_argument annotated_lambda
        parenthesized_statements when_subject block_body enum_body_declarations text_interpolation
        import_spec_list var_spec_list user_type""",
    "token": "php_tag",
    "name": """identifier field_identifier property_identifier private_property_identifier
        shorthand_property_identifier shorthand_property_identifier_pattern package_identifier
        namespace_identifier statement_identifier label_name blank_identifier name variable_name
        namespace_name constant instance_variable class_variable global_variable this self super
        this_expression super_expression relative_scope shorthand_field_identifier metavariable
        operator_name destructor_name implicit_parameter lifetime crate""",
    "type_name": """type_identifier integral_type floating_point_type boolean_type void_type
        primitive_type predefined_type sized_type_specifier implicit_type cast_type auto""",
    "modifier": """modifier accessibility_modifier visibility_modifier static_modifier final_modifier
        abstract_modifier readonly_modifier var_modifier override_modifier storage_class_specifier
        type_qualifier access_specifier virtual_specifier mutable_specifier class_modifier
        function_modifier member_modifier inheritance_modifier property_modifier parameter_modifier
        platform_modifier optional_chain""",
    "number": """decimal_integer_literal hex_integer_literal octal_integer_literal binary_integer_literal
        decimal_floating_point_literal hex_floating_point_literal integer float number int_literal
        float_literal imaginary_literal number_literal integer_literal real_literal""",
    "boolean": "true false boolean boolean_literal",
    "null": "null_literal null none nil undefined",
    "string": """character_literal char_literal rune_literal interpreted_string_literal raw_string_literal
        verbatim_string_literal system_lib_string simple_symbol hash_key_symbol nowdoc_body""",
    "template": """string string_literal template_string encapsed_string interpolated_string_expression
        multiline_string_literal heredoc heredoc_body delimited_symbol bare_string bare_symbol""",
    "fragment": """string_content string_fragment multiline_string_fragment string_literal_content
        escape_sequence heredoc_content regex_pattern format_specifier interpolation_format_clause""",
    "interpolation": "interpolation string_interpolation template_substitution jsx_expression",
    "markup": "jsx_text text",
    "macro_text": "preproc_arg",
    "block": """block program source_file translation_unit compilation_unit statement_block
        compound_statement constructor_body class_body interface_body enum_body annotation_type_body
        declaration_list field_declaration_list enum_class_body switch_block switch_body match_block
        colon_block then do enum_declaration_list enum_member_declaration_list enumerator_list
        enum_variant_list token_tree ERROR""",
    "collection": """array_initializer element_value_array_initializer list tuple set dictionary array
        object literal_value initializer_list initializer_expression collection_expression
        collection_literal hash string_array symbol_array array_expression tuple_expression
        field_initializer_list named_imports export_clause use_list""",
    "pair": """pair keyed_element element_value_pair keyword_argument initializer_pair
        array_element_initializer field_initializer jsx_attribute""",
    "modifiers": "modifiers function_modifiers",
    "annotation": "annotation marker_annotation decorator attribute_list attribute_item attribute_specifier",
    "parameters": """formal_parameters parameters parameter_list method_parameters lambda_parameters
        inferred_parameters block_parameters closure_parameters function_value_parameters preproc_params""",
    "parameter": """formal_parameter parameter parameter_declaration typed_parameter default_parameter
        typed_default_parameter required_parameter optional_parameter optional_parameter_declaration
        simple_parameter keyword_parameter spread_parameter variadic_parameter class_parameter
        property_promotion_parameter catch_formal_parameter catch_declaration""",
    "type": """generic_type array_type pointer_type slice_type map_type reference_type qualified_type
        nullable_type optional_type union_type generic_name template_type type_descriptor""",
    "type_arguments": "type_arguments type_argument_list template_argument_list",
    "declaration": """local_variable_declaration field_declaration constant_declaration lexical_declaration
        variable_declaration var_declaration const_declaration declaration local_declaration_statement
        field_definition public_field_definition property_signature const_item static_item""",
    "assignment": """assignment assignment_expression assignment_statement augmented_assignment
        augmented_assignment_expression operator_assignment compound_assignment_expr named_expression
        reference_assignment_expression variable_declarator init_declarator short_var_declaration
        var_spec const_spec let_declaration property_element const_element""",
    "call": """call method_invocation call_expression invocation_expression function_call_expression
        member_call_expression nullsafe_member_call_expression scoped_call_expression macro_invocation
        explicit_constructor_invocation constructor_invocation echo_statement print_statement""",
    "new": "object_creation_expression new_expression composite_literal struct_expression",
    "member": """field_access member_expression selector_expression field_expression
        member_access_expression nullsafe_member_access_expression navigation_expression scope_resolution
        class_constant_access_expression scoped_property_access_expression qualified_identifier
        scoped_identifier method_reference""",
    "index": """array_access subscript subscript_expression index_expression element_access_expression
        element_reference slice_expression""",
    "binary": """binary_expression binary_operator binary boolean_operator comparison_operator
        instanceof_expression is_expression is_pattern_expression in_expression""",
    "unary": """unary_expression unary_operator unary not_operator update_expression inc_statement
        dec_statement prefix_unary_expression postfix_unary_expression unary_op_expression
        pointer_expression reference_expression""",
    "cast": "cast_expression as_expression type_cast_expression type_assertion_expression type_conversion_expression",
    "spread": "spread_element spread_expression list_splat dictionary_splat splat_argument variadic_unpacking",
    "await": "await await_expression co_await_expression",
    "lambda": """lambda lambda_expression lambda_literal func_literal closure_expression do_block
        anonymous_function anonymous_method_expression arrow_function""",
    "condition": """if_statement if_expression if if_modifier unless unless_modifier elif_clause elsif
        else_if_clause ternary_expression conditional_expression conditional if_clause""",
    "else": "else_clause else",
    "switch": """switch_statement expression_switch_statement type_switch_statement select_statement
        match_statement match_expression when_expression case case_match""",
    "case": """switch_block_statement_group switch_rule switch_case switch_default switch_section
        case_clause case_statement default_statement expression_case type_case default_case
        communication_case match_arm when when_entry""",
    "loop": """for_statement enhanced_for_statement for_in_statement foreach_statement for_range_loop
        while_statement do_statement do_while_statement for_expression while_expression loop_expression
        for while until while_modifier until_modifier for_in_clause""",
    "return": "return_statement return return_expression",
    "jump": "break_statement continue_statement goto_statement break next break_expression continue_expression",
    "throw": "throw_statement throw_expression raise_statement",
    "assert": "assert_statement static_assert_declaration",
    "try": "try_statement try_with_resources_statement with_statement using_statement begin",
    "catch": "catch_clause except_clause catch_block rescue rescue_modifier",
    "finally": "finally_clause finally_block ensure defer_statement",
    "lock": "synchronized_statement lock_statement",
    "import": """import import_declaration import_statement import_from_statement preproc_include
        using_directive namespace_use_declaration use_declaration include_expression
        include_once_expression require_expression require_once_expression""",
    "package": """package_declaration package_clause package_header namespace_definition
        namespace_declaration file_scoped_namespace_declaration""",
    "macro": "preproc_def preproc_function_def",
    "branch": "preproc_if preproc_ifdef preproc_elif preproc_elifdef preproc_else",
}

ATOMS = frozenset(
    ["name", "type_name", "modifier", "number", "boolean", "null", "string", "fragment", "markup", "macro_text"]
)
"""Kinds that are one terminal, whatever lies beneath them."""

SEQUENCES = frozenset(["block", "collection", "modifiers", "branch", "case", "else"])
"""Kinds whose children carry no index, since one insertion would renumber all the rest."""

POSITIONAL = frozenset(["assignment", "index", "member", "call"])
"""Kinds whose every child carries its index in a path, as in code2vec."""

OPERATED = frozenset(["binary", "unary", "assignment", "member", "call"])
"""Kinds whose operator becomes part of their name."""

COMPARISONS = {
    "eq": "==", "ne": "!= <>", "same": "=== is", "notsame": "!==", "lt": "<", "le": "<=", "gt": ">",
    "ge": ">=", "order": "<=>", "in": "in", "notin": "!in", "instanceof": "instanceof !is", "matches": "=~ !~",
}  # fmt: skip
LOGIC = {"and": "&& and", "or": "|| or", "default": "?? ?:"}
OTHER_OPERATORS = {
    "not": "! not", "plus": "+", "minus": "-", "times": "*", "divide": "/ //", "modulo": "%", "power": "**",
    "bitand": "&", "bitor": "|", "xor": "^ xor", "invert": "~", "shl": "<<", "shr": ">>", "ushr": ">>>",
    "increment": "++", "decrement": "--", "addto": "+= .=", "subtractfrom": "-=", "scale": "*= /= %= //= **=",
    "setbits": "|= ^=", "maskbits": "&= &^=", "shift": "<<= >>= >>>=", "fill": "||= &&= ??=",
    "safe": "?. &. ?->", "force": "!!", "typeof": "typeof", "delete": "delete", "channel": "<-",
}  # fmt: skip
OPERATORS = COMPARISONS | LOGIC | OTHER_OPERATORS
"""Each operator's shared name and its spellings."""

TWO_WORD_OPERATORS = {"is not": "notsame", "not in": "notin"}

KEYWORDS = """public private protected internal static final const let var volatile synchronized abstract
    async unsafe readonly transient native ref out move"""
"""Bare words of a grammar that become terminals."""

PUNCTUATED = """for_statement for_clause array_pattern list_literal expression_list subscript array_expression
    token_tree new_expression"""
"""Node kinds in which punctuation has meaning, as in `for (;a;)` or `new T()`."""

PUNCTUATION = ("(", ")", "{", "}", ",", ";", '"', "'", "\n", "")
"""Tokens that only formatting adds or removes."""
