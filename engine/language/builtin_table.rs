//! The functions that every rule can call, one row for each.
//!
//! A row has the documentation, the name in Rust and in rules, the signature, the effect, and the function in
//! `execution/builtins/` that computes it. After that may come a function that lists, for a function of the module,
//! the only instructions of which it is true or has a value, or a survey's sieve. The checker and the interpreter each expand the columns
//! that they need, so a row with a part missing doesn't compile.

/// Passes the table to another macro.
#[rustfmt::skip]
macro_rules! with_builtins { ($expand:ident) => { $expand! {
    "Values and types" {
        /// The type of the value `%x`.
        TypeOf "type_of" (Typed) -> TypeOf, Pure = values::type_of;
        /// The type of one component of the vector `%x`, one column of the matrix `%x`, or one element of the array
        /// `%x`. `%x` may be a value or a type. A scalar gives its own type.
        Element "element" (Typed) -> Type, Pure = values::element;
        /// The type that has `$n` components of the same scalar type as `%x`, which is a scalar or vector value or
        /// type. If `$n` is 1, the result is the scalar type.
        WithLanes "with_lanes" (Typed, Int) -> Type, Pure = values::with_lanes;
        /// The width in bits of the scalar `%x`, or of one component of `%x`. `%x` may be a value or a type.
        Width "width" (Typed) -> Int, Pure = values::width;
        /// The number of lanes. A lane is one component of the vector `%x`, and a scalar has one lane. `%x` may be a
        /// value or a type.
        Lanes "lanes" (Typed) -> Int, Pure = values::lanes;
        /// Whether the value or type `%x` is a boolean or a vector of booleans.
        IsBool "is_bool" (Typed) -> Bool, Pure = values::is_of(Class::Bool);
        /// Whether the value or type `%x` is an integer or a vector of integers.
        IsInteger "is_integer" (Typed) -> Bool, Pure = values::is_of(Class::Int);
        /// Whether the value or type `%x` is a float or a vector of floats.
        IsFloat "is_float" (Typed) -> Bool, Pure = values::is_of(Class::Float);
        /// Whether the value or type `%x` is a signed integer or a vector of signed integers.
        IsSigned "is_signed" (Typed) -> Bool, Pure = values::is_signed;
        /// The opcode of the instruction that defines `%x`.
        Opcode "opcode" (Id) -> Op, Reads = values::opcode;
        /// Whether `%x` is defined outside all functions, as types, constants and global variables are.
        IsGlobal "is_global" (Id) -> Bool, Pure = values::is_global;
        /// Whether the value `%x` is used exactly once. A value that passes through an `OpCopyObject` or a local
        /// variable is followed to its final uses. Names, decorations and debug information don't count as uses.
        SingleUse "single_use" (Id) -> Bool, Pure = values::single_use;
        /// A mask of the bits of the integer `%x` that are known to be 0 in every execution and in every component.
        KnownZeros "known_zeros" (Id) -> Bits, Pure = values::known_bits(false);
        /// A mask of the bits of the integer `%x` that are known to be 1 in every execution and in every component.
        KnownOnes "known_ones" (Id) -> Bits, Pure = values::known_bits(true);
        /// The list `[$least, $greatest]` of bounds on the integer scalar `%x` at the matched instruction, with `%x`
        /// read as unsigned. The analysis uses arithmetic, known bits, loop counters, and the conditions of the
        /// branches that lead to the matched instruction.
        Range "range" (Id) -> List, Reads = flow::range;
        /// Whether the value `%x` is known to be the same for all invocations of a group. The string names the group:
        /// `"quad"`, `"subgroup"`, `"workgroup"`, or `"dispatch"`, which is the default and means the whole dispatch or
        /// draw.
        IsUniform "is_uniform" (Id, Maybe(&Text)) -> Bool, Reads = flow::uniform(Uniformity::of_value);
        /// Whether the instruction `%x` is known to be in uniform control flow, so that either all invocations of a
        /// group reach it or none does. The string names the group: `"quad"`, `"subgroup"`, `"workgroup"` or, by
        /// default, `"dispatch"`.
        RunsUniformly "runs_uniformly" (Id, Maybe(&Text)) -> Bool, Reads = flow::uniform(Uniformity::of_control);
        /// Whether the first argument may be affected by the second, through operands, memory, calls, or the branches
        /// that choose among values. If the first argument is a variable, the question is about its contents.
        DependsOn "depends_on" (Id, Id) -> Bool, Reads = flow::depends_on;
        /// Whether the instruction `%x` is still well typed after rules have replaced some of the module's types.
        /// `!fits` finds the instructions that later rules must repair.
        Fits "fits" (Instruction) -> Bool, Reads = at(typing::fits);
        /// Whether the value `%x` is known to be neither poison nor undefined.
        IsStable "is_stable" (Id) -> Bool, Pure = values::is_stable;
        /// Whether `%x`, or any member of the struct type `%x`, has the decoration `Name`.
        Decorated "decorated" (Id, Enumerant(Kind::Decoration)) -> Bool, Pure = values::decorated;
        /// The list of the operands of the decoration `Name` on `%x`, or on member `$n` of the struct type `%x` if `$n`
        /// is given. Decorations applied through a group count. There is no value if the decoration is absent.
        Decoration "decoration" (Id, Enumerant(Kind::Decoration), Maybe(&Int)) -> List, Reads = declarations::decoration;
    }
    "Numbers, lists and strings" {
        /// Whether the integer or float `$c` is a positive power of two.
        IsPowerOfTwo "is_power_of_two" (Number) -> Bool, Pure = numbers::is_power_of_two;
        /// The index of the highest set bit of the integer `$c`, which is its base-2 logarithm rounded down. There is
        /// no value unless `$c` is positive.
        Log2 "log2" (Number) -> Number, Pure = numbers::log2;
        /// The number of bits that are set in the integer `$c`.
        CountOnes "count_ones" (Number) -> Number, Pure = numbers::count_ones;
        /// The number of zero bits below the lowest set bit of the integer `$c`.
        TrailingZeros "trailing_zeros" (Number) -> Number, Pure = numbers::trailing_zeros;
        /// The absolute value of `$c`.
        Abs "abs" (Number) -> Number, Pure = numbers::abs;
        /// The smaller of two numbers. It also accepts a single list, and then gives the smallest item.
        Min "min" (Number, Number) -> Number, Pure = numbers::extreme(true);
        /// The larger of two numbers. It also accepts a single list, and then gives the largest item.
        Max "max" (Number, Number) -> Number, Pure = numbers::extreme(false);
        /// The constant `$c` with its bits reinterpreted as a signed integer.
        Signed "signed" (Number) -> Number, Pure = numbers::with_sign(true);
        /// The constant `$c` with its bits reinterpreted as an unsigned integer.
        Unsigned "unsigned" (Number) -> Number, Pure = numbers::with_sign(false);
        /// The constant that an instruction with the opcode `$op` and the result type `%T` computes from the constant
        /// operands in `$list`. Floats are rounded to nearest, even where devices may be less exact. There is no value
        /// if the result is undefined, or if an operand or the result is a NaN, an infinity or a subnormal.
        Evaluate "evaluate" (Op, Type, List) -> Any, Pure = numbers::evaluate;
        /// The number of items in `$list`. Given a string, it is the number of characters.
        Len "len" (Sequence) -> Int, Pure = sequences::len;
        /// The first item of `$list`. For an empty list it is `X`, or has no value if `X` is left out. A comprehension
        /// may be passed without its brackets.
        First "first" (List, Maybe(&Any)) -> Any, Pure = sequences::first;
        /// The items of `$list` grouped two by two, so that `[a, b, c, d]` gives `[(a, b), (c, d)]`. This suits the
        /// operands of an `OpPhi` and the cases of an `OpSwitch`. There is no value if the length is odd.
        Pairs "pairs" (List) -> List, Pure = sequences::pairs;
        /// A list with a pair `(index, item)` for each item of `$list`, counting from 0.
        Enumerate "enumerate" (List) -> List, Pure = sequences::enumerate;
        /// A list that pairs each item of the first list with the item at the same index in the second. It is as long
        /// as the shorter list.
        Zip "zip" (List, List) -> List, Pure = sequences::zip;
        /// The items of `$list` that equal an earlier item. The items must all be of one kind: ids, integers,
        /// enumerants, opcodes, strings, or lists of these.
        Repeats "repeats" (List) -> List, Pure = sequences::firsts(false);
        /// `$list` without its duplicates, keeping the first occurrence of each item. The items must all be of one
        /// kind: ids, integers, enumerants, opcodes, strings, or lists of these.
        Distinct "distinct" (List) -> List, Pure = sequences::firsts(true);
        /// `$list` in ascending order, with ids ordered by their numbers. The items must all be of one kind: ids,
        /// integers, enumerants, opcodes, strings, or lists of these.
        Sorted "sorted" (List) -> List, Pure = sequences::sorted;
        /// The items of the first list that are not in the second list. The items must all be of one kind: ids,
        /// integers, enumerants, opcodes, strings, or lists of these.
        Without "without" (List, List) -> List, Pure = sequences::without;
        /// A table made from `$list`, which is a list of pairs `(key, value)`. `TABLE[key]` looks up a value, and `key
        /// in TABLE` tests for a key.
        Table "table" (List) -> Table, Pure = sequences::table;
        /// Whether the first string starts with the second string.
        StartsWith "starts_with" (Text, Text) -> Bool, Pure = sequences::on_texts(|whole, part| whole.starts_with(part));
        /// Whether the first string ends with the second string.
        EndsWith "ends_with" (Text, Text) -> Bool, Pure = sequences::on_texts(|whole, part| whole.ends_with(part));
        /// The sum of the numbers in `$list`, or 0 if it is empty.
        Sum "sum" (List) -> Any, Pure = numbers::sum;
        /// Whether every item of the list `X`, or every component of the boolean constant `X`, is true. A comprehension
        /// may be passed without its brackets.
        All "all" (Any) -> Bool, Pure = numbers::all;
        /// Whether at least one item of the list `X`, or one component of the boolean constant `X`, is true. A
        /// comprehension may be passed without its brackets.
        AnyOf "any" (Any) -> Bool, Pure = numbers::any;
    }
    "The module" {
        /// Whether the module declares the capability `Name`, or another capability that implies it.
        Capability "capability" (Enumerant(Kind::Capability)) -> Bool, Pure = queries::capability;
        /// Whether the module declares the extension with the given name.
        Extension "extension" (Text) -> Bool, Pure = queries::extension;
        /// The module's SPIR-V version, as a number such as `1.4`.
        Version "version" () -> Float, Pure = queries::version;
        /// Whether the name of the target environment starts with the given string, as in `targets("vulkan")`.
        Targets "targets" (Text) -> Bool, Pure = queries::targets;
        /// The hash of the module as it was before any rule ran, as a string of 16 hexadecimal digits. `rewrite hash`
        /// and the Vulkan layer show the same hash.
        InputHash "input_hash" () -> Text, Reads = queries::input_hash;
        /// Whether the SPIR-V grammar lists `X` as a requirement of anything in the module. `X` is a capability, or the
        /// name of an extension as a string.
        IsNeeded "is_needed" (Any) -> Bool, Reads = queries::is_needed;
        /// The matched instruction, which is the one at the root of the rule's pattern.
        Matched "matched" () -> Id, Reads = queries::matched;
        /// The list of the execution models, such as `Fragment`, of the entry points that can reach the instruction
        /// `%x` through their calls. It is empty for an instruction outside all functions.
        Stages "stages" (Instruction) -> List, Reads = at(queries::stages);
        /// The list of the instructions that use the result of `%x`, in module order. Names, decorations and debug
        /// information are left out.
        Uses "uses" (Instruction) -> List, Reads = at(queries::uses);
        /// The number of operands in the module that refer to the result of `%x`, not counting names and decorations.
        /// Unlike `len(uses(%x))`, it takes constant time.
        UseCount "use_count" (Instruction) -> Int, Reads = at(queries::use_count);
        /// The list of the instructions inside `%x`, without debug information. `%x` is a function, the label of a
        /// block, or a merge instruction, which stands for its whole selection or loop.
        Instructions "instructions" (Instruction) -> List, Reads = at(queries::instructions);
        /// The list of the distinct result types of the `OpPhi`s in the block with the label `%x`.
        PhiTypes "phi_types" (Id) -> List, Reads = at(queries::phi_types);
        /// The list of the operands of the instruction `%x`. It has both ids and literals, and a pattern such as `%it`
        /// matches only the ids among them.
        Operands "operands" (Instruction) -> List, Reads = at(queries::operands);
        /// The list of the `OpFunctionParameter`s of the function `%x`, or of the function that contains the
        /// instruction `%x`.
        Parameters "parameters" (Instruction) -> List, Reads = at(queries::parameters);
        /// A list of up to 16 values that dominate the instruction `%x`, and that it could therefore use as operands.
        /// The nearest come first, and the function's parameters last.
        Available "available" (Instruction) -> List, Reads = at(queries::available);
        /// The instruction that follows `%x` in the module, skipping debug information.
        Next "next" (Instruction) -> Id, Reads = at(queries::next);
        /// Whether the instruction `%x` only computes a result from its operands, with no side effects and no access to
        /// memory.
        IsPure "is_pure" (Instruction) -> Bool, Reads = at(queries::is_pure);
        /// Whether the instruction `%x` is pure and also has a defined result for all values of its operands. `OpIAdd`
        /// is total, but `OpUDiv` is not.
        IsTotal "is_total" (Instruction) -> Bool, Reads = at(queries::is_total);
        /// The list of the names of the functions that `rewrite fuzz --donors` has taken from other modules. Pass a
        /// name to `borrow` to copy that function in.
        Donors "donors" () -> List, Reads = queries::donors;
        /// The label of the block that contains the instruction `%x`. There is no value outside a block.
        BlockOf "block_of" (Instruction) -> Id, Reads = at(queries::block_of);
        /// The function that contains the instruction `%x`. There is no value outside a function.
        FunctionOf "function_of" (Instruction) -> Id, Reads = at(queries::function_of);
        /// The list of the merge instructions of the selections and loops that enclose the instruction `%x`, innermost
        /// first.
        Constructs "constructs" (Instruction) -> List, Reads = at(queries::constructs);
        /// The index of the instruction `%x` in the input module, counting from 0. Instructions that rules have added
        /// are numbered on from the end of the input, so use `precedes` to compare places.
        Position "position" (Instruction) -> Int, Reads = at(queries::position);
        /// Whether the first instruction stands before the second in the module as it is now.
        Precedes "precedes" (Id, Id) -> Bool, Reads = queries::precedes;
        /// The place of the instruction `%x` in the shader's source, as a pair `($file, $line)`. For a label it is the
        /// first line of the block's code. There is no value without debug information.
        SourceLine "source_line" (Instruction) -> List, Reads = at(queries::source_line);
        /// Whether the first instruction dominates the second, which means that every path to the second passes through
        /// the first. An instruction dominates itself.
        Dominates "dominates" (Id, Id) -> Bool, Reads = queries::dominates;
        /// Whether the first instruction post-dominates the second, which means that every path from the second to the
        /// end of its function passes through the first. An instruction post-dominates itself.
        PostDominates "post_dominates" (Id, Id) -> Bool, Reads = flow::post_dominates;
        /// The list of the induction variables of the loop whose `OpLoopMerge` is `%x`, each as `(%counter, %first,
        /// $step)`. `%counter` is an `OpPhi` or a local variable whose next value is computed only from itself and
        /// constants, and `%first` is its initial value. `$step` is the constant that each iteration adds, and is empty
        /// if the counter changes in another way.
        Inductions "inductions" (Instruction) -> List, Reads = at(flow::inductions);
        /// The list of the loop-invariant instructions that can be hoisted out of the loop whose `OpLoopMerge` is `%x`,
        /// in order. These are the total instructions (see `is_total`) and the access chains that are in no nested
        /// construct, and whose operands come from outside the loop or from earlier items of the list.
        Invariants "invariants" (Instruction) -> List, Reads = at(flow::invariants);
        /// The number of times that the body of the loop whose `OpLoopMerge` is `%x` runs, worked out from a counter
        /// and a constant bound. The loop may still end sooner through another exit. There is no value if the count is
        /// unknown.
        TripCount "trip_count" (Instruction) -> Int, Reads = at(flow::trip_count);
        /// The value of the expression `X` when it is evaluated in the next stage of the
        /// [pipeline](language.md#pipelines). There is no value if there is no next stage.
        NextStage "next_stage" (Question) -> Any, Reads = queries::in_stage(1);
        /// The value of the expression `X` when it is evaluated in the previous stage of the
        /// [pipeline](language.md#pipelines). There is no value if there is no previous stage.
        PreviousStage "previous_stage" (Question) -> Any, Reads = queries::in_stage(-1);
        /// A value that dominates the instruction `%x` and is known to equal its result, and so can replace it. That is
        /// an identical computation, or the value that was loaded from or stored to the memory that `%x` loads. There
        /// is no value if none is found.
        Earlier "earlier" (Instruction) -> Id, Reads = at(queries::earlier), queries::repeated_places;
        /// An earlier instruction that computes or loads the same value as `%x` but does not dominate `%x`, for example
        /// in the other arm of a selection. There is no value if none is found.
        Twin "twin" (Instruction) -> Id, Reads = at(queries::twin), queries::twin_places;
        /// Whether the instruction `%x` is dead code: a value that nothing needs, a store that is overwritten before it
        /// is read, or a store of the value that the memory already holds.
        IsDead "is_dead" (Instruction) -> Bool, Reads = at(queries::is_dead), queries::dead_places;
        /// The constant that the `OpPhi` `%x` receives on every edge that can be taken, as found by sparse conditional
        /// constant propagation. There is no value if `%x` is not such a phi.
        KnownValue "known_value" (Instruction) -> Any, Reads = at(queries::known_value), queries::constant_places;
        /// For an `OpCompositeExtract` `%x` that reads from a chain of `OpCompositeInsert`s, the composite that it can
        /// read from instead. That is the nearest insertion into the extracted member, or else the composite that the
        /// chain starts from.
        MemberSource "member_source" (Instruction) -> Id, Reads = at(queries::member_source);
        /// Whether the rewrite step `STEP` would succeed, as in `can(inline(%call))`. The step is not carried out. It
        /// must be one of `remove`, `join_blocks`, `bypass_block`, `drop_merge`, `nest_breaks`, `inline` and `promote`.
        Can "can" (Step) -> Bool, Reads = can_step;
        /// Whether the instruction `%x` can be removed. It is short for `can(remove(%x))`.
        CanRemove "can_remove" (Instruction) -> Bool, Reads = can::<transform::removal::Removal>;
        /// Whether the call `%x` can be inlined. It is short for `can(inline(%x))`.
        CanInline "can_inline" (Instruction) -> Bool, Reads = can::<transform::inlining::Inlining>;
        /// Whether the variable `%x` can be promoted to SSA values. It is short for `can(promote(%x))`.
        CanPromote "can_promote" (Instruction) -> Bool, Reads = can::<transform::mem2reg::Mem2Reg>;
        /// Whether `promote(%x)` would succeed, and the `OpPhi`s that it adds to each function would have at most `$n`
        /// incoming values in total. Use it to limit the growth of the code.
        CanPromoteWithin "can_promote_within" (Id, Int) -> Bool, Reads = queries::can_promote_within;
    }
    "For checks of validity" {
        /// The list of the types that the type `%x` is directly made of. It has all the member types of a struct, or
        /// the one type of the elements, columns or components of another composite. It is empty for any other type.
        Parts "parts" (Id) -> List, Reads = types::parts;
        /// The component type of `%x` if `%x` is any kind of vector type or a cooperative matrix type. Any other type
        /// is returned unchanged.
        ScalarType "scalar_type" (Id) -> Type, Reads = types::scalar_type;
        /// The width in bits of `scalar_type(%x)`, whatever its floating-point encoding, or 0 if that is not an integer
        /// or float type.
        ScalarWidth "scalar_width" (Id) -> Int, Reads = types::scalar_width;
        /// The number of components of the vector type `%x`, or 0 if that number is a specialisation constant. It is 1
        /// for a type that is not a vector.
        VectorSize "vector_size" (Id) -> Int, Reads = types::vector_size;
        /// The literal words of the integer `OpConstant` or `OpConstantNull` `%x`, read as one unsigned number. There
        /// is no value for any other instruction.
        LiteralValue "literal_value" (Id) -> Int, Reads = types::literal_value;
        /// The module's id bound, which is greater than every id in it.
        IdBound "id_bound" () -> Int, Reads = declarations::id_bound;
        /// The list of the names of the extensions that the module declares but that the SPIR-V grammar doesn't
        /// mention.
        UnknownExtensions "unknown_extensions" () -> List, Reads = surveys::unknown_extensions;
        /// The list of the raw 32-bit words of the operands of the instruction `%x`, as numbers.
        Words "words" (Instruction) -> List, Reads = at(declarations::words);
        /// The opcode in the first word of the instruction `%x`. It differs from `opcode(%x)` for an extended
        /// instruction, where it is `OpExtInst` rather than, say, `GLSL.Pow`.
        WrittenOpcode "written_opcode" (Instruction) -> Op, Reads = declarations::written_opcode;
        /// The first declaration in the module with the same opcode, result type and operands as the declaration `%x`.
        /// There is no value if `%x` is itself the first.
        DuplicateOf "duplicate_of" (Instruction) -> Id, Reads = at(declarations::duplicate_of);
        /// The list of the `OpEntryPoint`s that can reach the instruction `%x` through their calls. For a global `%x`,
        /// it lists the entry points that can reach some code that uses `%x`.
        EntryPoints "entry_points" (Instruction) -> List, Reads = at(declarations::entry_points);
        /// The list of the `OpEntryPoint`s that name the variable `%x` in their interface.
        ListedBy "listed_by" (Instruction) -> List, Reads = at(declarations::listed_by);
        /// The opcode of the instruction before the matched one, skipping `OpLine`, `OpNoLine` and debug information.
        OpcodeBefore "opcode_before" () -> Op, Reads = blocks::neighbour(0);
        /// The opcode of the instruction directly after the matched one. Unlike `opcode_before`, it skips nothing.
        OpcodeAfter "opcode_after" () -> Op, Reads = blocks::neighbour(1);
        /// The list of the labels of the blocks that branch to the block of `%x`, without duplicates. `%x` is a label
        /// or an instruction in the block.
        Predecessors "predecessors" (Instruction) -> List, Reads = at(blocks::predecessors);
        /// The list of the merge instructions and `OpSwitch`es that have the label `%x` as an operand.
        Declarers "declarers" (Instruction) -> List, Reads = at(blocks::declarers);
        /// Whether the block of the first argument structurally dominates the block of the second. This is dominance in
        /// a graph where each header also has an edge to its merge block and its continue target. There is no value if
        /// either block is not structurally reachable.
        StructurallyDominates "structurally_dominates" (Id, Id) -> Bool, Reads = blocks::related(|it, a, b| it.cfg.dominates(a, b));
        /// Whether the block of the first argument structurally post-dominates the block of the second, in the same
        /// graph as for `structurally_dominates`. There is no value if either block is not structurally reachable.
        StructurallyPostDominates "structurally_post_dominates" (Id, Id) -> Bool, Reads = blocks::related(Structure::post_dominates);
        /// The number of selections and loops that enclose the terminator of the block of `%x`. There is no value if
        /// the block is not structurally reachable.
        NestingDepth "nesting_depth" (Instruction) -> Int, Reads = at(blocks::nesting_depth);
        /// The list of the labels of the blocks that have a back edge to the block of `%x`. There is no value if that
        /// block is not structurally reachable.
        Latches "latches" (Instruction) -> List, Reads = at(blocks::latches);
        /// For the `OpSwitch` `%x`, a list with a pair of labels `(%from, %to)` for each case that falls through to
        /// another case. There is no value if the switch is not structurally reachable.
        Fallthroughs "fallthroughs" (Instruction) -> List, Reads = at(blocks::fallthroughs);
    }
    "Surveys" {
        /// The first word of the instruction `%x` that has no meaning in the SPIR-V grammar, as a pair `($role,
        /// $word)`. The string `$role` says what was expected there, such as `"opcode"`. Like every survey (a builtin
        /// that looks for a rare irregularity), it has no value where it finds nothing, and a check that asks `if
        /// SURVEY is PATTERN` is tried only where the survey finds something.
        StrayWord "stray_word" (Instruction) -> List, Surveys = at(surveys::stray_word), sieve_by_likeness(surveys::stray_word);
        /// The name of the section of the module's logical layout in which the instruction `%x` belongs. There is no
        /// value if `%x` is already in the right section.
        ProperSection "proper_section" (Instruction) -> Text, Surveys = at(surveys::proper_section), sieve_by_likeness(surveys::proper_section);
        /// A list with a pair `($name, $capabilities)` for the opcode and for each enumerant of `%x` that needs one of
        /// `$capabilities` when the module declares none of them. There is no value if nothing is missing. So that a
        /// fault is reported once, a check is tried only at the first instruction with each unmet requirement.
        MissingCapabilities "missing_capabilities" (Instruction) -> List, Surveys =
            at(surveys::unmet::<surveys::Capabilities>), surveys::first_unmet::<surveys::Capabilities>;
        /// A list with an item `($name, $versions, $extensions, $needs_capability)` for the opcode and for each
        /// enumerant of `%x` that the module's version and extensions don't allow. The lists name the versions and the
        /// extensions that provide it, and the boolean says whether it also needs a capability. There is no value if
        /// nothing is missing, and a check is tried only at the first instruction with each unmet requirement.
        MissingVersions "missing_versions" (Instruction) -> List, Surveys =
            at(surveys::unmet::<surveys::Versions>), surveys::first_unmet::<surveys::Versions>;
        /// The list of the ids that the instruction `%x` uses although their definitions don't dominate it, or no value
        /// if there are none. It leaves out the forward references that SPIR-V allows: to functions, to labels of the
        /// same function, and from names, decorations, entry points and execution modes.
        UnavailableOperands "unavailable_operands" (Instruction) -> List, Surveys =
            at(surveys::unavailable_operands), sieve(surveys::unavailable_operands);
        /// The list of the ids in the instruction `%x` that lack a type where one is needed, or no value if there are
        /// none. It has the result type if that is not a type. For code and constants it also has each operand that has
        /// no type, except the labels of control flow.
        TypelessOperands "typeless_operands" (Instruction) -> List, Surveys =
            at(surveys::typeless_operands), sieve_by_likeness(surveys::typeless_operands);
        /// The label of the immediate dominator of the block with the label `%x`, if that dominator comes after the
        /// block in the module. Otherwise there is no value.
        LaterDominator "later_dominator" (Instruction) -> Id, Surveys = at(surveys::later_dominator), sieve(surveys::later_dominator);
        /// The list of the labels that the branch `%x` reaches by a back edge, or no value if there are none.
        BackEdges "back_edges" (Instruction) -> List, Surveys = at(surveys::back_edges), sieve(surveys::back_edges);
        /// A list with an item `(%target, $left, $entered)` for each target of the branch `%x` that lies outside the
        /// branch's own construct and is not that construct's merge block, or no value if there are none. `$left` lists
        /// the constructs that the branch leaves, innermost first, and `$entered` lists those that it enters other than
        /// at their start. Each construct is a pair of its kind (`"selection"`, `"switch"`, `"case"`, `"loop"` or
        /// `"continue"`) and its merge instruction.
        Crossings "crossings" (Instruction) -> List, Surveys = at(surveys::crossings), sieve(surveys::crossings);
        /// The function that the `OpFunctionCall` `%x` calls, if the call is recursive and an entry point can reach it.
        /// Otherwise there is no value.
        RecursiveCallee "recursive_callee" (Instruction) -> Id, Surveys = at(surveys::recursive_callee), sieve(surveys::recursive_callee);
    }
    "Steps of a rewrite" {
        /// Removes the instruction, variable, parameter or function `%x`, provided that the same rule also removes
        /// everything that uses it. Removing an entry point also removes the functions and variables that only it
        /// needed. On an `OpBranch` this step acts as `join_blocks`, on a label as `bypass_block`, and on an
        /// `OpSelectionMerge` as `drop_merge`.
        Remove "remove" (Instruction) -> Edit, Transforms = Step::of::<transform::removal::Removal>();
        /// Merges the block that ends in the `OpBranch` `%x` with the block that it branches to, provided that no other
        /// branch leads to the second block.
        JoinBlocks "join_blocks" (Instruction) -> Edit, Transforms = Step::of::<transform::simplify_cfg::Joining>();
        /// Removes the block with the label `%x`, which must do nothing but branch on and must be reached by just one
        /// conditional branch. That conditional branch then goes directly to the block's successor.
        BypassBlock "bypass_block" (Instruction) -> Edit, Transforms = Step::of::<transform::simplify_cfg::Bypass>();
        /// Removes the `OpSelectionMerge` `%x` from a selection that needs none because it is only a conditional
        /// `break` or `continue`.
        DropMerge "drop_merge" (Instruction) -> Edit, Transforms = Step::of::<transform::simplify_cfg::Unmerging>();
        /// Turns the `break`s of the `OpSwitch` `%x`, which must have only a default target, into nested selections:
        /// the code after `if (c) break;` becomes the `else` arm. It works only if that leaves a single path to the
        /// switch's merge block. Inlining makes such switches from early returns.
        NestBreaks "nest_breaks" (Instruction) -> Edit, Transforms = Step::of::<transform::nesting::Nesting>();
        /// Replaces every use of the result of `%x` with the value `X`, and removes `%x`. If `%x` is a type, `X` is the
        /// type that replaces it.
        Replace "replace" (Id, Any) -> Edit, Edits = steps::replace;
        /// Changes the members of the struct type `%x` to those in `$list`. Each item is the index of an existing
        /// member to keep, a type for a new member, or a pair `(index, type)` for an existing member whose type
        /// changes. Members that are not listed are dropped.
        SetMembers "set_members" (Id, List) -> Edit, Edits = steps::set_members;
        /// Replaces all the arguments of the `OpFunctionCall` `%x` with the values in `$list`.
        SetArguments "set_arguments" (Id, List) -> Edit, Edits = steps::set_arguments;
        /// Replaces operand `$n` of the instruction `%x`, counting from 0, with the value `X`. The old operand must be
        /// a value, and the new one must have the same type.
        SetOperand "set_operand" (Id, Int, Any) -> Edit, Restructures = steps::set_operand;
        /// Splits the block that contains the instruction `%x` in two, so that `%x` starts the second block.
        Split "split" (Instruction) -> Edit, Restructures = Step::of::<transform::split::Split>();
        /// Exchanges `%x` with the one that follows it in the module, where `%x` is an instruction, a parameter, a
        /// block's label or a function. The step keeps the module valid, but the rule must make sure that the meaning
        /// is kept.
        Swap "swap" (Instruction) -> Edit, Restructures = Step::of::<transform::swap::Swap>();
        /// Moves a region of code to the place where this step stands. The region runs from the first argument up to,
        /// but not including, the second argument, which defaults to the matched instruction. If the region has been
        /// moved already, it is copied. It must contain only whole constructs, and the code after it may use only its
        /// scalar and vector results.
        Region "region" (Id, Maybe(&Id)) -> Edit, Edits = steps::region(Directive::Region);
        /// Moves a region of code into a new function, and adds a call of that function. The region runs from the first
        /// argument up to, but not including, the second, which defaults to the matched instruction. It has the same
        /// restrictions as for `region`.
        Outline "outline" (Id, Maybe(&Id)) -> Edit, Edits = steps::region(Directive::Outline);
        /// Peels the first `$n` iterations off the loop whose `OpLoopMerge` is `%x`: it puts copies of them before the
        /// loop, and folds the constants in the copies. If one of the copies is known to be the last iteration, the
        /// loop is removed, which unrolls it completely.
        Peel "peel" (Id, Int) -> Edit, Edits = steps::peel;
        /// Replaces the `OpFunctionCall` `%x` with the body of the function that it calls.
        Inline "inline" (Instruction) -> Edit, Transforms = Step::of::<transform::inlining::Inlining>();
        /// Promotes the `Function` or `Private` variable `%x` to SSA values and `OpPhi`s, as mem2reg does. Its loads
        /// and stores must all be in one function, or else only in entry points, and each must access the whole
        /// variable or use constant indices. A variable that holds a handle, such as an image, must not need a phi.
        Promote "promote" (Instruction) -> Edit, Transforms = Step::of::<transform::mem2reg::Mem2Reg>();
        /// Moves the instruction `%x` up to the place where the rewrite would insert new code. `%x` must be a pure
        /// instruction, an access chain, or a load from memory that nothing writes.
        Hoist "hoist" (Instruction) -> Edit, Edits = steps::direct(Directive::Hoist);
        /// Copies the donor function with the given name into the module, and gives the copy. The names come from
        /// `donors`.
        Borrow "borrow" (Text) -> Made, Edits = steps::borrow;
        /// Gives the label of the block into which the rewrite is inserting code at this step.
        Here "here" () -> Made, Edits = steps::here;
        /// Gives the next number of the counter with the given name, starting from 0, and advances that counter by
        /// `$n`, or by 1 if `$n` is left out. Use it to give each match its own index.
        Counter "counter" (Text, Maybe(&Int)) -> Int, Edits = steps::counter;
        /// Raises the module's SPIR-V version to `$version`, and [makes the changes](language.md#versions) that the
        /// later version requires. The match is skipped if `--target-env` does not allow that version.
        RaiseVersion "raise_version" (Float) -> Edit, Edits = steps::raise_version;
        /// Renumbers the module's ids from 1 with no gaps. This takes effect after all rules have run.
        Renumber "renumber" () -> Edit, Edits = steps::renumber;
    }
}}}

pub(crate) use with_builtins;
