mod language;
mod matching;
mod semantics;
mod spirv;
mod text;
