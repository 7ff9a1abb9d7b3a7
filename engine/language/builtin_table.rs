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
        /// The type of a value.
        TypeOf "type_of" (Typed) -> TypeOf, Pure = values::type_of;
        /// The type of a lane, a column or an element.
        Element "element" (Typed) -> Type, Pure = values::element;
        /// The scalar or vector type with that many lanes.
        WithLanes "with_lanes" (Typed, Int) -> Type, Pure = values::with_lanes;
        /// The bits of one lane.
        Width "width" (Typed) -> Int, Pure = values::width;
        /// The number of lanes.
        Lanes "lanes" (Typed) -> Int, Pure = values::lanes;
        /// Whether it is a boolean, or a vector of those.
        IsBool "is_bool" (Typed) -> Bool, Pure = values::is_of(Class::Bool);
        /// Whether it is an integer, or a vector of those.
        IsInteger "is_integer" (Typed) -> Bool, Pure = values::is_of(Class::Int);
        /// Whether it is a float, or a vector of those.
        IsFloat "is_float" (Typed) -> Bool, Pure = values::is_of(Class::Float);
        /// Whether it is a signed integer, or a vector of those.
        IsSigned "is_signed" (Typed) -> Bool, Pure = values::is_signed;
        /// The opcode that defines an id.
        Opcode "opcode" (Id) -> Op, Reads = values::opcode;
        /// Whether it is defined outside all functions.
        IsGlobal "is_global" (Id) -> Bool, Pure = values::is_global;
        /// Whether one instruction consumes it, counting through copies and local variables. Names, decorations and
        /// debug information don't count.
        SingleUse "single_use" (Id) -> Bool, Pure = values::single_use;
        /// The bits that are 0 on every run, in every lane.
        KnownZeros "known_zeros" (Id) -> Bits, Pure = values::known_bits(false);
        /// The bits that are 1 on every run, in every lane.
        KnownOnes "known_ones" (Id) -> Bits, Pure = values::known_bits(true);
        /// The least and the greatest value that an integer scalar can have at the matched instruction, read as unsigned.
        /// It goes by arithmetic, known bits, loop counters, and the conditions that lead there.
        Range "range" (Id) -> List, Reads = flow::range;
        /// Whether it is sure to be the same throughout a `"quad"`, a `"subgroup"`, a `"workgroup"`, or by default the whole
        /// `"dispatch"` or draw.
        IsUniform "is_uniform" (Id, Maybe(&Text)) -> Bool, Reads = flow::uniform(Uniformity::of_value);
        /// Whether control flow is sure to be uniform there: all invocations of such a group reach it, or none.
        RunsUniformly "runs_uniformly" (Id, Maybe(&Text)) -> Bool, Reads = flow::uniform(Uniformity::of_control);
        /// Whether the second may affect the first, or a variable's contents: through operands, memory, calls, or the
        /// branches that choose among values.
        DependsOn "depends_on" (Id, Id) -> Bool, Reads = flow::depends_on;
        /// Whether it suits the types that rules have changed.
        Fits "fits" (Instruction) -> Bool, Reads = at(typing::fits);
        /// Whether it is sure to be neither poison nor undefined.
        IsStable "is_stable" (Id) -> Bool, Pure = values::is_stable;
        /// Whether it or one of its members has the decoration.
        Decorated "decorated" (Id, Enumerant(Kind::Decoration)) -> Bool, Pure = values::decorated;
        /// The list of a decoration's parameters, if it has that itself, or if that member has. Groups count.
        Decoration "decoration" (Id, Enumerant(Kind::Decoration), Maybe(&Int)) -> List, Reads = declarations::decoration;
    }
    "Numbers, lists and strings" {
        /// Whether it is a positive power of two.
        IsPowerOfTwo "is_power_of_two" (Number) -> Bool, Pure = numbers::is_power_of_two;
        /// The place of its highest bit.
        Log2 "log2" (Number) -> Number, Pure = numbers::log2;
        /// The number of its bits that are set.
        CountOnes "count_ones" (Number) -> Number, Pure = numbers::count_ones;
        /// The place of its lowest bit.
        TrailingZeros "trailing_zeros" (Number) -> Number, Pure = numbers::trailing_zeros;
        /// Its magnitude.
        Abs "abs" (Number) -> Number, Pure = numbers::abs;
        /// The lesser of two. Given a list instead, the least of that.
        Min "min" (Number, Number) -> Number, Pure = numbers::extreme(true);
        /// The greater of two. Given a list instead, the greatest of that.
        Max "max" (Number, Number) -> Number, Pure = numbers::extreme(false);
        /// The same bits, read as signed.
        Signed "signed" (Number) -> Number, Pure = numbers::with_sign(true);
        /// The same bits, read as unsigned.
        Unsigned "unsigned" (Number) -> Number, Pure = numbers::with_sign(false);
        /// What an instruction of that type gives for those constants, rounded to the nearest, even where devices may
        /// be less exact. It has no value for NaNs, infinities and subnormals.
        Evaluate "evaluate" (Op, Type, List) -> Any, Pure = numbers::evaluate;
        /// The number of items, or of a string's characters.
        Len "len" (Sequence) -> Int, Pure = sequences::len;
        /// The first item, or else the second argument. It also takes a comprehension without its brackets.
        First "first" (List, Maybe(&Any)) -> Any, Pure = sequences::first;
        /// The items two by two, as the operands of a phi or the cases of a switch go.
        Pairs "pairs" (List) -> List, Pure = sequences::pairs;
        /// Each item after its index, as a pair.
        Enumerate "enumerate" (List) -> List, Pure = sequences::enumerate;
        /// The items of two lists side by side, as far as both go.
        Zip "zip" (List, List) -> List, Pure = sequences::zip;
        /// The items that an earlier one equals. They are ids, integers, names or strings of one sort, or lists of those.
        Repeats "repeats" (List) -> List, Pure = sequences::firsts(false);
        /// Such a list without those.
        Distinct "distinct" (List) -> List, Pure = sequences::firsts(true);
        /// Such a list in order, ids by their numbers.
        Sorted "sorted" (List) -> List, Pure = sequences::sorted;
        /// The items of the first such list that the second lacks.
        Without "without" (List, List) -> List, Pure = sequences::without;
        /// A list of pairs as a table, which `[key]` and `in` look into by key.
        Table "table" (List) -> Table, Pure = sequences::table;
        /// Whether the first string starts with the second.
        StartsWith "starts_with" (Text, Text) -> Bool, Pure = sequences::on_texts(|whole, part| whole.starts_with(part));
        /// Whether it ends with the second.
        EndsWith "ends_with" (Text, Text) -> Bool, Pure = sequences::on_texts(|whole, part| whole.ends_with(part));
        /// The sum of the items.
        Sum "sum" (List) -> Any, Pure = numbers::sum;
        /// Whether each lane or item is true. It also takes a comprehension without its brackets.
        All "all" (Any) -> Bool, Pure = numbers::all;
        /// Whether some lane or item is true. It also takes a comprehension without its brackets.
        AnyOf "any" (Any) -> Bool, Pure = numbers::any;
    }
    "The module" {
        /// Whether the module declares it, or one that implies it.
        Capability "capability" (Enumerant(Kind::Capability)) -> Bool, Pure = queries::capability;
        /// Whether the module declares it.
        Extension "extension" (Text) -> Bool, Pure = queries::extension;
        /// The module's SPIR-V version, such as `1.4`.
        Version "version" () -> Float, Pure = queries::version;
        /// Whether the name of the target environment starts so.
        Targets "targets" (Text) -> Bool, Pure = queries::targets;
        /// The hash of the input, as `rewrite hash` and the Vulkan layer show it: a string of 16 hexadecimal digits.
        InputHash "input_hash" () -> Text, Reads = queries::input_hash;
        /// Whether the grammar lists a capability or an extension for anything in the module.
        IsNeeded "is_needed" (Any) -> Bool, Reads = queries::is_needed;
        /// The instruction at the root of the pattern.
        Matched "matched" () -> Id, Reads = queries::matched;
        /// The execution models of the entry points that reach it.
        Stages "stages" (Instruction) -> List, Reads = at(queries::stages);
        /// The instructions that use it, without names, decorations and debug information.
        Uses "uses" (Instruction) -> List, Reads = at(queries::uses);
        /// How many operands name it, without names and decorations. It takes no time.
        UseCount "use_count" (Instruction) -> Int, Reads = at(queries::use_count);
        /// Those of a function, of a block, or of the selection or loop of a merge instruction, without debug information.
        Instructions "instructions" (Instruction) -> List, Reads = at(queries::instructions);
        /// The types of the phis of a block, each once.
        PhiTypes "phi_types" (Id) -> List, Reads = at(queries::phi_types);
        /// Its operands. In a list, as anywhere, `%x` matches only the ids.
        Operands "operands" (Instruction) -> List, Reads = at(queries::operands);
        /// Those of its function.
        Parameters "parameters" (Instruction) -> List, Reads = at(queries::parameters);
        /// Up to 16 of the nearest values that it may use.
        Available "available" (Instruction) -> List, Reads = at(queries::available);
        /// The instruction after it, without debug information.
        Next "next" (Instruction) -> Id, Reads = at(queries::next);
        /// Whether it does nothing but compute from its operands.
        IsPure "is_pure" (Instruction) -> Bool, Reads = at(queries::is_pure);
        /// Whether it is pure, and defined on all operands.
        IsTotal "is_total" (Instruction) -> Bool, Reads = at(queries::is_total);
        /// The names of the functions that `--donors` lends.
        Donors "donors" () -> List, Reads = queries::donors;
        /// The label of its block.
        BlockOf "block_of" (Instruction) -> Id, Reads = at(queries::block_of);
        /// Its function.
        FunctionOf "function_of" (Instruction) -> Id, Reads = at(queries::function_of);
        /// The merge instructions of the selections and loops around it, from the innermost.
        Constructs "constructs" (Instruction) -> List, Reads = at(queries::constructs);
        /// How many instructions came before it in the input.
        Position "position" (Instruction) -> Int, Reads = at(queries::position);
        /// Its file and line in the shader's source, as a pair. A block has the first of its code.
        SourceLine "source_line" (Instruction) -> List, Reads = at(queries::source_line);
        /// Whether every way to the second is through the first, or they are the same.
        Dominates "dominates" (Id, Id) -> Bool, Reads = queries::dominates;
        /// Whether every way from the second to the end of its function is through the first, or they are the same.
        PostDominates "post_dominates" (Id, Id) -> Bool, Reads = flow::post_dominates;
        /// The induction variables of the loop of an `OpLoopMerge`, each as `(%counter, %first, $step)`. A counter is a
        /// phi or a local variable whose next value follows from itself and constants. `$step` is empty unless it is added.
        Inductions "inductions" (Instruction) -> List, Reads = at(flow::inductions);
        /// What each trip of that loop computes alike and may compute before it, in order: the total instructions and the
        /// access chains, in no inner construct, whose operands come from outside or from others of these.
        Invariants "invariants" (Instruction) -> List, Reads = at(flow::invariants);
        /// How often the body of that loop runs, by a counter and a constant bound, unless it is left in another way.
        TripCount "trip_count" (Instruction) -> Int, Reads = at(flow::trip_count);
        /// The value of an expression in the next stage of the [pipeline](language.md#pipelines), if there is one.
        NextStage "next_stage" (Question) -> Any, Reads = queries::in_stage(1);
        /// The same in the stage before.
        PreviousStage "previous_stage" (Question) -> Any, Reads = queries::in_stage(-1);
        /// A value that it may use instead, and that is sure to be equal: the same computation, or what was loaded from
        /// or stored to the same place.
        Earlier "earlier" (Instruction) -> Id, Reads = at(queries::earlier), queries::repeated_places;
        /// An earlier instruction that computes or loads the same, but doesn't dominate it.
        Twin "twin" (Instruction) -> Id, Reads = at(queries::twin), queries::twin_places;
        /// Whether it is a value that nothing needs, or a store that is overwritten unread or writes what is there.
        IsDead "is_dead" (Instruction) -> Bool, Reads = at(queries::is_dead), queries::dead_places;
        /// The constant that a phi is on every edge that can be taken, by sparse conditional constant propagation.
        KnownValue "known_value" (Instruction) -> Any, Reads = at(queries::known_value), queries::constant_places;
        /// The least and the greatest value of an integer phi, as a list. It has one only if it is computed from
        /// constants and is never negative, as a loop's counter may be.
        KnownRange "known_range" (Instruction) -> List, Reads = at(queries::known_range);
        /// What an `OpCompositeExtract` may take its member from: the nearest insertion into that member, or else
        /// the composite that the insertions start from.
        MemberSource "member_source" (Instruction) -> Id, Reads = at(queries::member_source);
        /// Whether a step would work, as in `can(inline(%call))`. It takes those steps that have one instruction and move
        /// no region.
        Can "can" (Step) -> Bool, Reads = can_step;
        /// The same as `can(remove(%x))`.
        CanRemove "can_remove" (Instruction) -> Bool, Reads = can::<transform::removal::Removal>;
        /// The same as `can(inline(%x))`.
        CanInline "can_inline" (Instruction) -> Bool, Reads = can::<transform::inlining::Inlining>;
        /// The same as `can(promote(%x))`.
        CanPromote "can_promote" (Instruction) -> Bool, Reads = can::<transform::mem2reg::Mem2Reg>;
        /// Whether `promote` would work with phis that have at most so many values in all.
        CanPromoteWithin "can_promote_within" (Id, Int) -> Bool, Reads = queries::can_promote_within;
    }
    "For checks of validity" {
        /// The types that a type is made of: its members, or that of its elements, columns or components.
        Parts "parts" (Id) -> List, Reads = types::parts;
        /// The type of the components of any kind of vector or of a cooperative matrix, or else the type itself.
        ScalarType "scalar_type" (Id) -> Type, Reads = types::scalar_type;
        /// The width of that, whatever its encoding, or 0 if it is no number.
        ScalarWidth "scalar_width" (Id) -> Int, Reads = types::scalar_width;
        /// How many components a vector type has, or 0 if a specialisation constant says. Any other type has 1.
        VectorSize "vector_size" (Id) -> Int, Reads = types::vector_size;
        /// The words of an integer `OpConstant` or `OpConstantNull`, as one unsigned number.
        LiteralValue "literal_value" (Id) -> Int, Reads = types::literal_value;
        /// The bound of the module's ids.
        IdBound "id_bound" () -> Int, Reads = declarations::id_bound;
        /// The extensions that the module declares and the grammar doesn't know.
        UnknownExtensions "unknown_extensions" () -> List, Reads = surveys::unknown_extensions;
        /// The words of its operands, as numbers.
        Words "words" (Instruction) -> List, Reads = at(declarations::words);
        /// The opcode in its first word, which for an extended instruction is not that of its set.
        WrittenOpcode "written_opcode" (Instruction) -> Op, Reads = declarations::written_opcode;
        /// The first declaration with the same opcode, type and operands, if that is another.
        DuplicateOf "duplicate_of" (Instruction) -> Id, Reads = at(declarations::duplicate_of);
        /// The `OpEntryPoint`s that run it. For a global, those that run some code which uses it.
        EntryPoints "entry_points" (Instruction) -> List, Reads = at(declarations::entry_points);
        /// The `OpEntryPoint`s that have it in their interface.
        ListedBy "listed_by" (Instruction) -> List, Reads = at(declarations::listed_by);
        /// The opcode before the matched instruction, past lines and debug information.
        OpcodeBefore "opcode_before" () -> Op, Reads = blocks::neighbour(0);
        /// The opcode of the very next instruction.
        OpcodeAfter "opcode_after" () -> Op, Reads = blocks::neighbour(1);
        /// The blocks that branch to its block, each once.
        Predecessors "predecessors" (Instruction) -> List, Reads = at(blocks::predecessors);
        /// The merge instructions and switches that name a label.
        Declarers "declarers" (Instruction) -> List, Reads = at(blocks::declarers);
        /// As `dominates`, for blocks, where each header also leads to its merge block and its continue target. This and
        /// the next four have no value for a block that can't be reached even so.
        StructurallyDominates "structurally_dominates" (Id, Id) -> Bool, Reads = blocks::related(|it, a, b| it.cfg.dominates(a, b));
        /// The same for `post_dominates`.
        StructurallyPostDominates "structurally_post_dominates" (Id, Id) -> Bool, Reads = blocks::related(Structure::post_dominates);
        /// How many selections and loops the end of its block is in.
        NestingDepth "nesting_depth" (Instruction) -> Int, Reads = at(blocks::nesting_depth);
        /// The blocks that branch back to its block.
        Latches "latches" (Instruction) -> List, Reads = at(blocks::latches);
        /// For an `OpSwitch`, each case that branches to another, as a pair of their labels.
        Fallthroughs "fallthroughs" (Instruction) -> List, Reads = at(blocks::fallthroughs);
    }
    "Surveys" {
        /// Its first word that the grammar gives no meaning, as `("what it stands for", $word)`. A survey has no value where it
        /// finds nothing, and a check that asks `if SURVEY is PATTERN` is tried only where it finds something.
        StrayWord "stray_word" (Instruction) -> List, Surveys = at(surveys::stray_word), sieve_by_likeness(surveys::stray_word);
        /// The name of the section that it belongs in, if it stands elsewhere.
        ProperSection "proper_section" (Instruction) -> Text, Surveys = at(surveys::proper_section), sieve_by_likeness(surveys::proper_section);
        /// Its opcode and enumerants for which the module has none of the grammar's capabilities, each as `($name, $capabilities)`.
        /// A check is tried only at the first instruction that needs the same.
        MissingCapabilities "missing_capabilities" (Instruction) -> List, Surveys =
            at(surveys::unmet::<surveys::Capabilities>), surveys::first_unmet::<surveys::Capabilities>;
        /// The same for versions and extensions, each as `($name, $versions, $extensions, $needs_capability)`.
        MissingVersions "missing_versions" (Instruction) -> List, Surveys =
            at(surveys::unmet::<surveys::Versions>), surveys::first_unmet::<surveys::Versions>;
        /// The ids that it uses although their definitions don't come first on every way to it. Functions and its own
        /// function's labels don't count, nor does what names, decorations, entry points and modes mention.
        UnavailableOperands "unavailable_operands" (Instruction) -> List, Surveys =
            at(surveys::unavailable_operands), sieve(surveys::unavailable_operands);
        /// Its result type if that is no type, and for code and constants the operands that have no type, apart from the labels of
        /// control flow.
        TypelessOperands "typeless_operands" (Instruction) -> List, Surveys =
            at(surveys::typeless_operands), sieve_by_likeness(surveys::typeless_operands);
        /// The immediate dominator of a label, if that comes later in the module.
        LaterDominator "later_dominator" (Instruction) -> Id, Surveys = at(surveys::later_dominator), sieve(surveys::later_dominator);
        /// The targets that a branch goes back to.
        BackEdges "back_edges" (Instruction) -> List, Surveys = at(surveys::back_edges), sieve(surveys::back_edges);
        /// The targets of a branch outside its own construct, but for that one's merge block, each as `(%target, $left, $entered)`.
        /// The lists have the constructs that it leaves, from the innermost, and those that it enters past their start. Each is a
        /// pair of `"selection"`, `"switch"`, `"case"`, `"loop"` or `"continue"` and the merge instruction.
        Crossings "crossings" (Instruction) -> List, Surveys = at(surveys::crossings), sieve(surveys::crossings);
        /// The function that a call calls, if an entry point may be running that already.
        RecursiveCallee "recursive_callee" (Instruction) -> Id, Surveys = at(surveys::recursive_callee), sieve(surveys::recursive_callee);
    }
    "Steps of a rewrite" {
        /// Removes an instruction, a variable, a parameter or a function, if all that uses it goes by the same rule. With
        /// an entry point goes what only that needed. On a branch, a label or a merge it is one of the next three.
        Remove "remove" (Instruction) -> Edit, Transforms = Step::of::<transform::removal::Removal>();
        /// Makes one block of the two that an `OpBranch` lies between, if nothing else leads to the second.
        JoinBlocks "join_blocks" (Instruction) -> Edit, Transforms = Step::of::<transform::simplify_cfg::Joining>();
        /// Leads the one conditional branch to an empty block on to where that goes.
        BypassBlock "bypass_block" (Instruction) -> Edit, Transforms = Step::of::<transform::simplify_cfg::Bypass>();
        /// Drops the `OpSelectionMerge` of a conditional `break` or `continue`.
        DropMerge "drop_merge" (Instruction) -> Edit, Transforms = Step::of::<transform::simplify_cfg::Unmerging>();
        /// Turns the `break`s of an `OpSwitch` with no cases into nested selections, if that leaves one way to its end.
        NestBreaks "nest_breaks" (Instruction) -> Edit, Transforms = Step::of::<transform::nesting::Nesting>();
        /// Gives all uses of an instruction another value, or those of a type another type, and removes it.
        Replace "replace" (Id, Any) -> Edit, Edits = steps::replace;
        /// Gives a struct other members. Each is the index of one that stays, a type for a new one, or a pair of an index
        /// and a type for one that changes.
        SetMembers "set_members" (Id, List) -> Edit, Edits = steps::set_members;
        /// Changes all the arguments of a call.
        SetArguments "set_arguments" (Id, List) -> Edit, Edits = steps::set_arguments;
        /// Changes one operand.
        SetOperand "set_operand" (Id, Int, Any) -> Edit, Restructures = steps::set_operand;
        /// Starts a block there.
        Split "split" (Instruction) -> Edit, Restructures = Step::of::<transform::split::Split>();
        /// Exchanges an instruction, a parameter, a block or a function with the next.
        Swap "swap" (Instruction) -> Edit, Restructures = Step::of::<transform::swap::Swap>();
        /// Moves here the code from the first instruction up to the second, or else up to the matched one. If it has been
        /// moved already, it is copied. It has whole constructs only, and gives later code only scalars and vectors.
        Region "region" (Id, Maybe(&Id)) -> Edit, Edits = steps::region(Directive::Region);
        /// Moves such a region into a new function, and calls that.
        Outline "outline" (Id, Maybe(&Id)) -> Edit, Edits = steps::region(Directive::Outline);
        /// Puts copies of so many iterations before the loop of an `OpLoopMerge`, and folds the constants in them. If one
        /// is sure to be the last, the loop goes.
        Peel "peel" (Id, Int) -> Edit, Edits = steps::peel;
        /// Puts the body of a function in the place of a call.
        Inline "inline" (Instruction) -> Edit, Transforms = Step::of::<transform::inlining::Inlining>();
        /// Keeps the contents of a variable in values and phis. One function must have all its accesses, or else only entry
        /// points, each to the whole or at constant indices. A handle must need no phi.
        Promote "promote" (Instruction) -> Edit, Transforms = Step::of::<transform::mem2reg::Mem2Reg>();
        /// Moves a pure instruction, an access chain, or a load of what nothing writes, up to where new code would go.
        Hoist "hoist" (Instruction) -> Edit, Edits = steps::direct(Directive::Hoist);
        /// Gives a copy of a donor's function.
        Borrow "borrow" (Text) -> Made, Edits = steps::borrow;
        /// Gives the label of the block at hand.
        Here "here" () -> Made, Edits = steps::here;
        /// Gives the next number, from 0, of the counter with that name, and takes so many, or else one.
        Counter "counter" (Text, Maybe(&Int)) -> Int, Edits = steps::counter;
        /// Raises the module's version, never past `--target-env`, and [mends](language.md#versions) what that demands.
        RaiseVersion "raise_version" (Float) -> Edit, Edits = steps::raise_version;
        /// Has the ids numbered from 1, with no gaps, once all rules have run.
        Renumber "renumber" () -> Edit, Edits = steps::renumber;
    }
}}}

pub(crate) use with_builtins;
