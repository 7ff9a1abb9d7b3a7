//! The types that proofs range over, in a module that allows them all.

use std::fmt::Write;

use crate::analysis::Db;
use crate::semantics::Dialect;
use crate::semantics::flat::Layout;
use crate::semantics::typing::Type;
use crate::spirv::assemble::assemble;
use crate::spirv::{Class, Id, Numeric, Op, Version, binary};

/// Every scalar, vector and matrix, and for each scalar an array, a struct and the result of an extended addition.
pub fn db(dialect: Dialect) -> Db {
    let (kind, model) = if dialect == Dialect::Shader { ("Shader", "GLSL450") } else { ("Kernel", "OpenCL") };
    let mut text: String = [kind, "Matrix", "Int8", "Int16", "Int64", "Float16", "Float64"]
        .map(|it| format!("OpCapability {it}\n"))
        .concat();
    text += &format!("OpMemoryModel Logical {model}\n");
    let scalars = Numeric::SCALAR_NAMES.iter().filter_map(|name| Numeric::from_name(name));
    let mut scalars: Vec<_> = scalars.filter(|ty| !ty.signed || dialect == Dialect::Shader).collect();
    // The first counterexample is then the easiest to read.
    scalars.sort();
    for ty in &scalars {
        let _ = writeln!(text, "%{ty} = {}", ty.declaration());
    }
    text += "%two = OpConstant %u32 2\n";
    for ty in scalars {
        for lanes in 2..=4 {
            let _ = writeln!(text, "%v{lanes}{ty} = OpTypeVector %{ty} {lanes}");
            for columns in (2..=4).filter(|_| ty.class == Class::Float) {
                let _ = writeln!(text, "%m{columns}v{lanes}{ty} = OpTypeMatrix %v{lanes}{ty} {columns}");
            }
        }
        let _ = writeln!(text, "%array_{ty} = OpTypeArray %v2{ty} %two %pair_{ty} = OpTypeStruct %{ty} %{ty}");
        let _ = writeln!(text, "%struct_{ty} = OpTypeStruct %{ty} %array_{ty}");
    }
    let words = assemble(&text, Some(Version::LATEST)).ok().and_then(|it| binary::read(it.words).ok());
    Db::new(words.expect("the text is well formed"), None)
}

pub struct Universe<'a> {
    pub layout: Layout<'a>,
    pub types: Vec<Type>,
    /// Each part of each of the types: its type, that of the whole, and its indices.
    pub parts: Vec<(Type, Type, Vec<u32>)>,
}

impl<'a> Universe<'a> {
    /// With vectors and matrices of at most `lanes` lanes and columns, and numbers of at most `max_width` bits.
    pub fn new(db: &'a Db, lanes: u8, max_width: u8) -> Universe<'a> {
        let (module, mut layout, mut types) = (&db.module, Layout::new(&db.module), Vec::<Type>::new());
        for id in module
            .instructions()
            .filter(|&inst| module.op(inst).is_type())
            .filter_map(|inst| module.result(inst))
            .map(Id::as_type)
        {
            layout.declare(id, None);
            let ty = layout.as_type(id);
            let is_small = |ty: Type| layout.part_count(ty) <= lanes.into();
            let is_narrow = layout.scalars(ty).iter().all(|scalar| scalar.width <= max_width);
            types.extend((is_small(ty) && layout.parts(ty).all(is_small) && is_narrow).then_some(ty));
        }
        let mut parts: Vec<_> = types.iter().map(|&ty| (ty, ty, Vec::new())).collect();
        let mut next = 0;
        while let Some((outer, whole, path)) = parts.get(next).cloned() {
            parts.extend(
                (0..).zip(layout.parts(outer)).map(|(index, part)| (part, whole, [&path[..], &[index]].concat())),
            );
            next += 1;
        }
        parts.retain(|part| !part.2.is_empty());
        Universe { layout, types, parts }
    }

    pub fn numerics(&self) -> impl Iterator<Item = Numeric> {
        self.types.iter().filter_map(|ty| ty.numeric())
    }

    /// Each matrix type, with its column and the number of those.
    pub fn matrices(&self) -> impl Iterator<Item = (Type, Numeric, u8)> {
        let shape = |&ty: &Type| Some((ty, self.layout.part(ty, 0)?.0.numeric()?, self.layout.part_count(ty) as u8));
        self.types.iter().filter(|&&ty| self.layout.op(ty) == Op::TypeMatrix).filter_map(shape)
    }

    pub fn matrix(&self, column: Numeric, columns: u8) -> Option<Type> {
        self.matrices().find(|it| (it.1, it.2) == (column, columns)).map(|it| it.0)
    }

    pub fn name(&self, ty: Type) -> String {
        let parts = || self.layout.parts(ty).map(|part| self.name(part)).collect::<Vec<_>>();
        match (ty, self.layout.op(ty)) {
            (Type::Numeric(numeric), _) => numeric.to_string(),
            (_, Op::TypeStruct) => format!("OpTypeStruct({})", parts().join(", ")),
            (_, op) => format!("{op}({}, {})", parts()[0], parts().len()),
        }
    }
}
