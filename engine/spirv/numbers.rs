//! Numbers as assembly text spells them, bit for bit as `spirv-as` and `spirv-dis` do.

use super::{Kind, Op};

/// A binary floating-point format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    exponent_bits: u32,
    fraction_bits: u32,
}

/// The type of a literal number.
#[derive(Clone, Copy, Debug)]
pub enum NumberType {
    Int {
        width: u32,
        signed: bool,
    },
    Float(Format),
    /// Eight bits that are a biased exponent and nothing else.
    PowerOfTwo,
    /// A signed byte that counts 64ths.
    FixedPoint,
}

impl Format {
    pub fn ieee(width: u8) -> Format {
        let exponent_bits = match width {
            16 => 5,
            32 => 8,
            _ => 11,
        };
        Format { exponent_bits, fraction_bits: u32::from(width) - 1 - exponent_bits }
    }

    fn width(self) -> u32 {
        1 + self.exponent_bits + self.fraction_bits
    }

    fn bias(self) -> i64 {
        (1 << (self.exponent_bits - 1)) - 1
    }

    /// The sign, the biased exponent and the fraction.
    fn fields(self, bits: u64) -> (bool, i64, u64) {
        let exponent = bits >> self.fraction_bits & ((1 << self.exponent_bits) - 1);
        (bits >> (self.width() - 1) & 1 == 1, exponent as i64, bits & ((1 << self.fraction_bits) - 1))
    }

    /// Encodes `significand * 2^exponent`, rounded towards zero. The top exponent gives an infinity or a NaN.
    fn encode(self, negative: bool, significand: u128, exponent: i64) -> u64 {
        let sign = u64::from(negative) << (self.width() - 1);
        let Some(top) = significand.checked_ilog2() else { return sign };
        let biased = exponent + i64::from(top) + self.bias();
        let all_ones = (1 << self.exponent_bits) - 1;
        if biased > all_ones {
            return sign | (all_ones as u64) << self.fraction_bits;
        }
        let dropped = 127 - i64::from(self.fraction_bits) + (1 - biased).max(0);
        let fraction = (significand << (127 - top)).checked_shr(dropped.min(128) as u32).unwrap_or(0) as u64;
        sign | (biased.max(0) as u64) << self.fraction_bits | fraction & ((1 << self.fraction_bits) - 1)
    }
}

impl NumberType {
    pub const WORD: NumberType = NumberType::Int { width: 32, signed: false };

    pub fn declared_by(op: Op, operands: &[u32]) -> Option<NumberType> {
        let float = |exponent_bits, fraction_bits| Some(NumberType::Float(Format { exponent_bits, fraction_bits }));
        match (op, operands) {
            (Op::TypeInt, &[width @ 1..=64, signed]) => Some(NumberType::Int { width, signed: signed != 0 }),
            (Op::TypeFloat, &[width @ (16 | 32 | 64)]) => Some(NumberType::Float(Format::ieee(width as u8))),
            (Op::TypeFloat, &[width, encoding]) => match (width, Kind::FPEncoding.enumerant(encoding)?.name) {
                (16, "BFloat16KHR") => float(8, 7),
                (8, "Float8E4M3EXT") => float(4, 3),
                (8, "Float8E5M2EXT") => float(5, 2),
                (6, "Float6E2M3EXT") => float(2, 3),
                (6, "Float6E3M2EXT") => float(3, 2),
                (4, "Float4E2M1EXT") => float(2, 1),
                (8, "Float8UnsignedE8M0EXT") => Some(NumberType::PowerOfTwo),
                (8, "MXInt8EXT") => Some(NumberType::FixedPoint),
                _ => None,
            },
            _ => None,
        }
    }

    pub fn words(self) -> usize {
        match self {
            NumberType::Int { width, .. } => width.div_ceil(32) as usize,
            NumberType::Float(format) => format.width().div_ceil(32) as usize,
            NumberType::PowerOfTwo | NumberType::FixedPoint => 1,
        }
    }

    /// The bits of the literal's words.
    pub fn parse(self, text: &str) -> Option<u64> {
        let bits = match self {
            NumberType::Int { width, signed } => parse_int(text, width, signed),
            NumberType::Float(format) => parse_float(text, format),
            NumberType::PowerOfTwo | NumberType::FixedPoint => {
                let value = f64::from_bits(parse_float(text, Format::ieee(64))?);
                (0..256).find(|&byte| self.byte_value(byte) == value)
            }
        }?;
        Some(if self.words() == 1 { bits & u64::from(u32::MAX) } else { bits })
    }

    pub fn print(self, bits: u64) -> String {
        match self {
            NumberType::Int { signed: false, .. } => bits.to_string(),
            NumberType::Int { width: ..=32, .. } => (bits as i32).to_string(),
            NumberType::Int { .. } => (bits as i64).to_string(),
            NumberType::Float(format) => print_float(bits, format),
            NumberType::PowerOfTwo | NumberType::FixedPoint => {
                print_hexadecimal(self.byte_value(bits).to_bits(), Format::ieee(64))
            }
        }
    }

    fn byte_value(self, bits: u64) -> f64 {
        match self {
            NumberType::PowerOfTwo => 2f64.powi(i32::from(bits as u8) - 127),
            _ => f64::from(bits as i8) / 64.0,
        }
    }
}

fn split_sign(text: &str) -> (bool, &str) {
    text.strip_prefix('-').map_or((false, text.strip_prefix('+').unwrap_or(text)), |rest| (true, rest))
}

fn strip_hex(text: &str) -> Option<&str> {
    text.strip_prefix("0x").or(text.strip_prefix("0X"))
}

/// As in C: decimal, hexadecimal after `0x`, or octal after `0`.
pub fn parse_unsigned(text: &str) -> Option<u64> {
    let (digits, radix) = strip_hex(text).map_or((text, if text.starts_with('0') { 8 } else { 10 }), |hex| (hex, 16));
    u64::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'))
}

fn parse_int(text: &str, width: u32, signed: bool) -> Option<u64> {
    let (negative, digits) = split_sign(text);
    let magnitude = i128::from(parse_unsigned(digits)?);
    let (half, full) = (1i128 << (width - 1), 1i128 << width);
    let value = match (signed, negative) {
        (true, true) if magnitude <= half => -magnitude,
        (true, false) if magnitude < half => magnitude,
        // Hexadecimal gives the bits, so it may reach the sign bit.
        (true, false) if magnitude < full && strip_hex(digits).is_some() => magnitude - full,
        (false, false) if magnitude < full => magnitude,
        _ => return None,
    };
    Some(value as u64)
}

fn parse_float(text: &str, format: Format) -> Option<u64> {
    let (negative, digits) = split_sign(text);
    if let Some(hex) = strip_hex(digits) {
        let (mantissa, exponent) = hex.split_once(['p', 'P'])?;
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        // No format holds more digits than these, and rounding is towards zero.
        let fraction = fraction.get(..fraction.len().min(24))?;
        let significand = u128::from_str_radix(&format!("0{whole}{fraction}"), 16).ok()?;
        let exponent = i64::from(exponent.parse::<i32>().ok()?) - 4 * fraction.len() as i64;
        return Some(format.encode(negative, significand, exponent));
    }
    if !digits.starts_with(|c: char| c.is_ascii_digit() || c == '.') {
        return None;
    }
    if format.width() == 64 {
        return text.parse::<f64>().ok().filter(|value| value.is_finite()).map(f64::to_bits);
    }
    let single = text.parse::<f32>().ok().filter(|value| value.is_finite())?;
    let (_, exponent, fraction) = Format::ieee(32).fields(single.to_bits().into());
    let significand = fraction | u64::from(exponent > 0) << 23;
    let bits = format.encode(negative, significand.into(), exponent.max(1) - 127 - 23);
    // The smallest formats have no infinity, and use their top exponent for numbers.
    let fits = match (format.exponent_bits, format.fraction_bits) {
        (4, _) => single.abs() <= 448.0,
        (3, _) => single.abs() <= 28.0,
        (2, 3) => single.abs() <= 7.5,
        (2, _) => single.abs() <= 6.0,
        _ => format.fields(bits).1 <= 2 * format.bias(),
    };
    fits.then_some(bits)
}

/// The value of a 16-, 32- or 64-bit float.
pub fn float_value(width: u8, bits: u64) -> f64 {
    match width {
        16 => half::f16::from_bits(bits as u16).into(),
        32 => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    }
}

/// The nearest 16-, 32- or 64-bit float.
pub fn float_bits(width: u8, value: f64) -> u64 {
    match width {
        16 => half::f16::from_f32_const(round_to_odd(value)).to_bits().into(),
        32 => (value as f32).to_bits().into(),
        _ => value.to_bits(),
    }
}

/// Narrows to 32 bits in such a way that narrowing further rounds as if done at once.
fn round_to_odd(value: f64) -> f32 {
    let nearest = value as f32;
    if !nearest.is_finite() || f64::from(nearest) == value {
        return nearest;
    }
    let towards_zero = nearest.to_bits() - u32::from(f64::from(nearest).abs() > value.abs());
    f32::from_bits(towards_zero | 1)
}

fn print_float(bits: u64, format: Format) -> String {
    let (_, biased, fraction) = format.fields(bits);
    let is_zero = biased == 0 && fraction == 0;
    if format.width() >= 32 && (is_zero || (1..=2 * format.bias()).contains(&biased)) {
        return print_decimal(float_value(format.width() as u8, bits), if format.width() == 32 { 9 } else { 17 });
    }
    print_hexadecimal(bits, format)
}

fn print_hexadecimal(bits: u64, format: Format) -> String {
    let (negative, biased, fraction) = format.fields(bits);
    let sign = if negative { "-" } else { "" };
    if biased == 0 && fraction == 0 {
        return format!("{sign}0x0p+0");
    }
    let shift = if biased == 0 { format.fraction_bits - fraction.ilog2() } else { 0 };
    let exponent = biased.max(1) - format.bias() - i64::from(shift);
    let left_aligned = (u128::from(fraction) << (64 - format.fraction_bits + shift)) as u64;
    let digits = format!(".{left_aligned:016x}");
    format!("{sign}0x1{}p{exponent:+}", digits.trim_end_matches('0').trim_end_matches('.'))
}

/// As C's `%.{digits}g`.
fn print_decimal(value: f64, digits: i32) -> String {
    let trim = |text: &str| {
        if text.contains('.') { text.trim_end_matches('0').trim_end_matches('.') } else { text }.to_string()
    };
    let scientific = format!("{value:.*e}", digits as usize - 1);
    let (mantissa, exponent) = scientific.split_once('e').unwrap_or((&scientific, "0"));
    match exponent.parse::<i32>().unwrap_or(0) {
        exponent if (-4..digits).contains(&exponent) => trim(&format!("{value:.*}", (digits - 1 - exponent) as usize)),
        exponent => format!("{}e{exponent:+03}", trim(mantissa)),
    }
}
