//! What the host knows a buffer by.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum BufferKey {
    Descriptor {
        set: u32,
        binding: u32,
        element: u64,
    },
    PushConstants,
    /// All that physical addresses point to.
    Device,
    /// The texels of an image that atomics reach, by its handle.
    Texels {
        image: u64,
        is_ignored: bool,
    },
    ShaderRecord,
}

impl BufferKey {
    pub fn place(self, offset: u64) -> String {
        match self {
            BufferKey::Descriptor { set, binding, element: 0 } => format!("set {set} binding {binding}, byte {offset}"),
            BufferKey::Descriptor { set, binding, element } => {
                format!("set {set} binding {binding}[{element}], byte {offset}")
            }
            BufferKey::PushConstants => format!("push constants, byte {offset}"),
            BufferKey::Device => format!("address {offset:#x}"),
            BufferKey::Texels { .. } => "a texel of an image".into(),
            BufferKey::ShaderRecord => format!("the shader record, byte {offset}"),
        }
    }
}
