//! The project's own ubershader, and random values for its constants.

pub const SOURCE: &str = include_str!("../tests/ubershader/surface.comp");

/// Each `SpecId` with a value.
pub type Setting = Vec<(u32, String)>;

/// A constant whose comment says `A to B` gets a value in that range.
pub fn setting(seed: u64) -> Setting {
    let mut random = fastrand::Rng::with_seed(seed);
    let value = |line: &str| {
        let words = Vec::from_iter(line.strip_prefix("layout(constant_id = ")?.split([' ', ')', ':']));
        let range = words
            .windows(3)
            .find_map(|it| Some(it[0].parse::<u32>().ok()?..=it[2].parse().ok().filter(|_| it[1] == "to")?));
        let value = match (words[3], range) {
            ("bool", _) => random.bool().to_string(),
            ("float", _) => (f64::from(random.u8(1..=8)) / 4.0).to_string(),
            (_, range) => random.u32(range.unwrap_or(0..=u32::MAX)).to_string(),
        };
        Some((words[0].parse().ok()?, value))
    };
    SOURCE.lines().filter_map(value).collect()
}

/// As `--variants` takes it.
pub fn line(setting: &Setting) -> String {
    String::from_iter(setting.iter().map(|(id, value)| format!("{id}={value} "))) + "\n"
}

/// Those that make `spirv-opt` freeze a module so.
pub fn peer_flags(setting: &Setting) -> Vec<String> {
    let values = format!("--set-spec-const-default-value={}", line(setting).trim_end().replace('=', ":"));
    let freezing = ["--freeze-spec-const", "--fold-spec-const-op-composite"].map(String::from);
    (!setting.is_empty()).then_some(values).into_iter().chain(freezing).collect()
}
