//! Options, facts, `def`s and `fn`s: collecting them, finding them by name, and checking those that stand alone.

use rustc_hash::{FxHashMap, FxHashSet};

use super::checker::{Binding, Checker};
use super::declared::{Callable, Declaration, Progress, parameter_name};
use super::link;
use super::sorts::{Sort, Want};
use crate::language::code::{Code, Register};
use crate::language::lazy::Links;
use crate::language::options::{COSTS, FAST_MATH, OptionDeclaration, OptionType};
use crate::language::program::{Function, Helper, Parameter, TypeConstraint};
use crate::language::syntax::{Form, Item, ItemKind, Term};
use crate::language::tree::Pattern;
use crate::language::{DefId, HelperId, OptionId, Problem, Span, Value, lower};
use crate::text;

impl<'a> Checker<'a> {
    pub(super) fn declare_all(&mut self) {
        let built_in = |name: &str, ty, default, doc: &str| OptionDeclaration {
            name: name.into(),
            doc: doc.into(),
            ty,
            default,
            span: None,
        };
        let [freedoms, costs] = [
            "Lets rules use the float freedoms that they state, where the module allows them.",
            "What operations cost in simplification, in instructions, as in `[OpFDiv => 4]`.",
        ];
        self.program.options.push(built_in(FAST_MATH, OptionType::Bool, Value::Bool(false), freedoms));
        self.program.options.push(built_in(COSTS, OptionType::Table, Value::Table([].into()), costs));
        self.declared = vec![FxHashMap::default(); self.files.len()];
        let mut links = Links::default();
        for (index, file) in self.files.iter().enumerate() {
            self.units[index].into_iter().for_each(|unit| link::declare(&mut self.program, &mut links, unit, index));
            self.declare_exports(index);
            self.declared[index].extend(file.broken.iter().map(|name| (name.as_str(), Declaration::Broken)));
            let mut first: FxHashMap<&str, &Item> = FxHashMap::default();
            for item in &file.items {
                let Some(declaration) = self.declare(item) else { continue };
                let earlier = *first.entry(&item.name.text).or_insert(item);
                if std::ptr::eq(earlier, item) {
                    self.declared[index].insert(&item.name.text, declaration);
                } else {
                    self.report_duplicate(&item.name.text, item.name.span, earlier.name.span);
                }
            }
        }
        self.links = links.into();
        // So far these are all precompiled, or the functions of modules.
        for (index, helper) in self.program.helpers.iter_mut().enumerate().filter(|(_, it)| it.linked.is_none()) {
            helper.code.link(&self.links);
            self.progress.insert((helper.span.file, helper.span.start), Progress::Helper(HelperId(index)));
        }
        for (index, function) in self.program.functions.iter_mut().enumerate() {
            function.code.link(&self.links);
            self.progress.insert((function.span.file, function.span.start), Progress::Function(DefId(index)));
        }
    }

    pub(super) fn report_duplicate(&mut self, name: &str, span: Span, earlier: Span) {
        let problem = Problem::new(span, format!("duplicate name `{name}`"));
        self.report(problem.label("declared again here").also(earlier, "first declared here"));
    }

    fn declare(&mut self, item: &'a Item) -> Option<Declaration<'a>> {
        let name = &item.name.text;
        Some(match &item.kind {
            ItemKind::Option { .. } if self.units[item.span.file].is_some() => Declaration::Option(OptionId(
                self.program.options.iter().position(|it| it.span == Some(item.name.span))?,
            )),
            ItemKind::Option { ty, default } => {
                let Some(ty) = OptionType::ALL.into_iter().find(|it| it.name() == ty.text) else {
                    let problem = Problem::new(ty.span, format!("unknown option type `{}`", ty.text));
                    self.report(problem.help(
                        "an option is a `bool`, an `int`, a `float`, a `string`, a `list` or a `table`".to_string(),
                    ));
                    return Some(Declaration::Broken);
                };
                let value = self.in_body(item.span.file, |checker| checker.constant(default)).unwrap_or_default();
                if !ty.admits(&value) {
                    self.error(default.span, format!("the default of `{name}` is not of type `{}`", ty.name()));
                }
                let span = Some(item.name.span);
                self.program.options.push(OptionDeclaration {
                    name: name.clone(),
                    doc: item.doc.clone(),
                    ty,
                    default: value,
                    span,
                });
                Declaration::Option(OptionId(self.program.options.len() - 1))
            }
            ItemKind::Fact { parameters } => Declaration::Fact(self.program.declare_fact(name), parameters),
            ItemKind::Record { fields } => self.declare_record(item, fields),
            ItemKind::Def { parameters, body } => {
                self.check_parameters(parameters, false);
                Declaration::Def(Callable { item, parameters, body })
            }
            ItemKind::Fn { parameters, result, body } => {
                self.check_parameters(parameters, true);
                Declaration::Fn(Callable { item, parameters, body }, result)
            }
            _ => return None,
        })
    }

    fn check_parameters(&mut self, parameters: &[Term], typed: bool) {
        let mut seen = FxHashSet::default();
        for parameter in parameters {
            let has_type = matches!(parameter.form, Form::Typed(..));
            match parameter_name(parameter) {
                Some(name) if !seen.insert(name) => self.error(parameter.span, format!("duplicate name `{name}`")),
                Some(name) if typed == has_type && (!typed || name.starts_with('%')) => {}
                _ if typed => self.error(parameter.span, "a parameter of a `fn` is written `%name: TYPE`"),
                _ => self.error(parameter.span, "a parameter of a `def` is written `%name` or `$name`"),
            }
        }
    }

    fn files_in_sight(&self, file: usize) -> impl Iterator<Item = usize> {
        std::iter::once(file).chain(self.program.sources[file].uses.iter().copied())
    }

    fn declaration_in(&self, file: usize, name: &str) -> Option<Declaration<'a>> {
        let declared = self.files_in_sight(file).find_map(|file| self.declared[file].get(name)).copied();
        let linked = || {
            self.linked
                .iter()
                .find(|it| it.name == name && self.program.is_in_sight(file, it.file))
                .map(|it| Declaration::Linked(it.helper))
        };
        declared.or_else(linked).or((name == FAST_MATH).then_some(Declaration::Option(OptionId(0))))
    }

    pub(super) fn declaration(&self, name: &str) -> Option<Declaration<'a>> {
        self.declaration_in(self.body.scope.file, name)
    }

    pub(super) fn declared_names(&self) -> Vec<&'a str> {
        let files = self.files_in_sight(self.body.scope.file);
        files.flat_map(|file| self.declared[file].keys().copied()).chain([FAST_MATH]).collect()
    }

    /// Whether a `def` can reach itself.
    fn recurses(&self, def: Callable<'a>) -> bool {
        let (mut pending, mut seen) = (vec![def], FxHashSet::default());
        while let Some(caller) = pending.pop() {
            for word in caller.body.walk().filter_map(Term::word) {
                if let Some(Declaration::Def(callee)) = self.declaration_in(caller.file(), word)
                    && seen.insert(callee.key())
                {
                    pending.push(callee);
                }
            }
        }
        seen.contains(&def.key())
    }

    /// The index of a recursive `def` among the program's functions. `None` for one to expand.
    pub(super) fn function(&mut self, def: Callable<'a>) -> Option<DefId> {
        if let Some(progress) = self.progress.get(&def.key()) {
            return if let Progress::Function(index) = *progress { Some(index) } else { None };
        }
        if !self.recurses(def) {
            self.progress.insert(def.key(), Progress::Expanded);
            return None;
        }
        let index = self.program.functions.len();
        self.progress.insert(def.key(), Progress::Function(DefId(index)));
        self.program.functions.push(Function {
            name: def.item.name.text.clone(),
            span: def.item.span,
            builds: false,
            code: Code::default().into(),
        });
        self.recursion.open.push(def.key());
        self.in_body(def.file(), |checker| {
            checker.body.builds = true;
            def.parameter_names().for_each(|name| _ = checker.bind(name, Sort::Any));
            let (body, _) = checker.expression(def.body, None);
            checker.program.functions[index].code = lower::expression(&body, checker.body.slots).into();
            checker.program.functions[index].builds = checker.body.has_built;
        });
        self.recursion.open.pop();
        Some(DefId(index))
    }

    /// The index of a `fn` among the program's helpers. `None` if it calls itself.
    pub(super) fn helper(&mut self, function: Callable<'a>, result: &'a Term) -> Option<HelperId> {
        if let Some(progress) = self.progress.get(&function.key()) {
            return if let Progress::Helper(index) = *progress { Some(index) } else { None };
        }
        self.progress.insert(function.key(), Progress::Started);
        let helper = self.in_body(function.file(), |checker| checker.helper_body(function, result));
        self.progress.insert(function.key(), Progress::Helper(HelperId(self.program.helpers.len())));
        self.program.helpers.push(helper);
        Some(HelperId(self.program.helpers.len() - 1))
    }

    fn helper_body(&mut self, function: Callable<'a>, result: &'a Term) -> Helper {
        let known_problems = self.problems.len();
        let types: Vec<_> = function.parameters.iter().map(|_| self.given()).collect();
        function.parameter_names().zip(&types).for_each(|(name, &ty)| _ = self.bind(name, Sort::Id(ty)));
        let written =
            function.parameters.iter().map(|it| if let Form::Typed(_, ty) = &it.form { Some(&**ty) } else { None });
        let patterns: Vec<_> = written
            .clone()
            .zip(types)
            .map(|(term, ty)| term.map_or(Pattern::Any, |it| self.type_pattern(it, ty, None)))
            .collect();

        let returned = self.given();
        let result_type = self.checked(result, &Sort::Id(returned).into());
        self.body.builds = true;
        let body = self.checked(function.body, &Want::from(Sort::Id(returned)));
        self.report_unsettled_types(known_problems);

        let names = function.parameter_names().map(|name| name[1..].to_string());
        Helper {
            name: function.item.name.text.clone(),
            span: function.item.span,
            parameters: names
                .zip(written)
                .map(|(name, term)| Parameter { name, constraint: self.constraint(term) })
                .collect(),
            result_constraint: self.constraint(Some(result)),
            code: lower::helper(&patterns, &result_type, &body, self.body.slots).into(),
            types: Register(self.body.slots as u32),
            linked: None,
        }
    }

    fn constraint(&self, ty: Option<&Term>) -> TypeConstraint {
        match ty.map(|term| &term.form) {
            Some(Form::Variable(name)) if let Some(Binding::Slot(slot, Sort::Id(ty))) = self.variable(name) => {
                TypeConstraint::Variable(slot, self.body.solver.classes(ty))
            }
            Some(Form::Word(name)) if self.declaration(name).is_none() => {
                crate::spirv::Numeric::from_name(name).map_or(TypeConstraint::Free, TypeConstraint::Fixed)
            }
            _ => TypeConstraint::Free,
        }
    }

    /// A typo is an error even where nothing calls it yet.
    pub(super) fn check_unused_declarations(&mut self) {
        for item in self.files.iter().flat_map(|file| &file.items).filter(|it| self.units[it.span.file].is_none()) {
            match self.declared[item.span.file].get(item.name.text.as_str()).copied() {
                Some(Declaration::Fn(function, result)) => _ = self.helper(function, result),
                Some(Declaration::Def(def))
                    if !self.progress.contains_key(&def.key()) && self.function(def).is_none() =>
                {
                    self.check_unused_def(def);
                }
                _ => {}
            }
        }
    }

    /// It may be meant as an expression or as a pattern: the reading with fewer mistakes is taken.
    fn check_unused_def(&mut self, def: Callable<'a>) {
        let before = self.problems.len();
        let mut readings = [false, true].map(|as_pattern| {
            self.in_body(def.file(), |checker| {
                checker.body.builds = true;
                def.parameter_names().for_each(|name| _ = checker.bind(name, Sort::Any));
                if as_pattern {
                    _ = checker.pattern(def.body, &Sort::Any.into())
                } else {
                    _ = checker.expression(def.body, None)
                }
            });
            self.problems.split_off(before)
        });
        readings.sort_by_key(Vec::len);
        self.problems.append(&mut readings[0]);
    }

    pub(super) fn report_unbound(&mut self, name: &str, term: &Term) {
        let bound = || self.body.scope.variables.iter().map(|&(name, _)| name);
        let other_sigil = bound().find(|it| it[1..] == name[1..]).map(|it| format!("did you mean `{it}`?"));
        let help =
            other_sigil.or_else(|| text::did_you_mean(name, bound())).unwrap_or("a pattern must bind it first".into());
        self.report(Problem::new(term.span, format!("unbound variable `{name}`")).help(help));
    }
}
