//! Sizes and addresses, as options give them.

/// Decimal or `0x` hexadecimal, perhaps times `K` or `M`.
pub fn size(text: &str) -> Result<u32, &'static str> {
    let text = text.to_ascii_lowercase().replace('_', "");
    let (digits, unit) = match (text.strip_suffix('k'), text.strip_suffix('m')) {
        (Some(digits), _) => (digits, 1 << 10),
        (_, Some(digits)) => (digits, 1 << 20),
        _ => (&*text, 1),
    };
    let number = match digits.strip_prefix("0x") {
        Some(digits) => u32::from_str_radix(digits, 16),
        None => digits.parse(),
    };
    let size = number.ok().and_then(|number| number.checked_mul(unit));
    size.ok_or("expected a 32-bit number such as 65536, 0x10000 or 64K")
}

/// `WIDTHxHEIGHT`, neither of them zero.
pub fn sides<T: std::str::FromStr + Default + PartialEq>(
    text: &str,
) -> Result<(T, T), &'static str> {
    let side = |side: &str| side.parse().ok().filter(|side| *side != T::default());
    let sides = text
        .split_once(['x', 'X'])
        .and_then(|(width, height)| side(width).zip(side(height)));
    sides.ok_or("expected a width and a height within range, such as 16x12")
}
