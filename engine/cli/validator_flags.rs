//! The flags of `spirv-val`. Each sets the option of the checks that has its name.

use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches, value_parser};

const SWITCHES: [(&str, &str); 11] = [
    ("relax-block-layout", "Allow the relaxed block layout, as Vulkan 1.1 and later do"),
    ("uniform-buffer-standard-layout", "Allow uniform buffers the layout of storage buffers"),
    ("scalar-block-layout", "Allow the scalar block layout"),
    ("workgroup-scalar-block-layout", "Allow the scalar block layout in Workgroup"),
    ("skip-block-layout", "Don't check offsets and strides"),
    ("relax-logical-pointer", "Allow pointers to be stored, passed and returned with logical addressing"),
    ("relax-struct-store", "Allow a store of a struct where another with the same layout is expected"),
    ("allow-localsizeid", "Allow LocalSizeId before Vulkan 1.3"),
    ("allow-offset-texture-operand", "Allow the image operand Offset outside gathers in Vulkan"),
    ("allow-vulkan-32-bit-bitwise", "Allow bit fields and bit counts of any width in Vulkan"),
    ("before-hlsl-legalization", "Allow what legalising HLSL removes"),
];

const LIMITS: [(&str, &str); 9] = [
    ("max-struct-members", "The most members of a struct"),
    ("max-struct-depth", "The deepest nesting of structs"),
    ("max-local-variables", "The most variables of a function"),
    ("max-global-variables", "The most global variables"),
    ("max-switch-branches", "The most cases of a switch"),
    ("max-function-args", "The most parameters of a function"),
    ("max-control-flow-nesting-depth", "The deepest nesting of selections and loops"),
    ("max-access-chain-indexes", "The most indices of an access chain"),
    ("max-id-bound", "The highest id bound"),
];

const DESCRIPTORS: [(&str, &str); 4] = [
    ("buffer-descriptor-layout", "The bytes of a buffer or an acceleration structure in a descriptor heap"),
    ("image-descriptor-layout", "The same for an image"),
    ("sampler-descriptor-layout", "The same for a sampler"),
    ("tensor-descriptor-layout", "The same for a tensor"),
];

/// As `--set` would give them.
#[derive(Default)]
pub struct ValidatorFlags(pub Vec<(String, String)>);

impl ValidatorFlags {
    pub fn parse(words: &[String]) -> Result<ValidatorFlags, clap::Error> {
        let command = ValidatorFlags::augment_args(Command::new("spirv-val").no_binary_name(true));
        ValidatorFlags::from_arg_matches(&command.try_get_matches_from(words)?)
    }
}

fn size_and_alignment(text: &str) -> Result<String, &'static str> {
    let numbers = text.split_once(':').map(|(size, alignment)| [size, alignment].map(str::parse::<u32>));
    let Some([Ok(size), Ok(alignment @ 1..)]) = numbers else { return Err("it must have the form SIZE:ALIGNMENT") };
    Ok(format!("[{size}, {alignment}]"))
}

impl Args for ValidatorFlags {
    fn augment_args(command: Command) -> Command {
        let flag = |(name, help): (&'static str, &'static str)| {
            Arg::new(name).long(name).help(help).overrides_with(name).help_heading("Flags of spirv-val")
        };
        command
            .args(SWITCHES.map(|it| flag(it).action(ArgAction::SetTrue)))
            .args(LIMITS.map(|it| flag(it).value_name("N").value_parser(value_parser!(u32))))
            .args(DESCRIPTORS.map(|it| flag(it).value_name("SIZE:ALIGNMENT").value_parser(size_and_alignment)))
    }

    fn augment_args_for_update(command: Command) -> Command {
        ValidatorFlags::augment_args(command)
    }
}

impl FromArgMatches for ValidatorFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<ValidatorFlags, clap::Error> {
        let switches = SWITCHES.map(|(name, _)| (name, matches.get_flag(name).then(|| "true".into())));
        let limits = LIMITS.map(|(name, _)| (name, matches.get_one::<u32>(name).map(u32::to_string)));
        let descriptors = DESCRIPTORS.map(|(name, _)| (name, matches.get_one::<String>(name).cloned()));
        let all = switches.into_iter().chain(limits).chain(descriptors);
        Ok(ValidatorFlags(all.filter_map(|(name, value)| Some((name.replace('-', "_"), value?))).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        ValidatorFlags::from_arg_matches(matches).map(|flags| *self = flags)
    }
}
