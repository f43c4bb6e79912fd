// Characters, as far as they need no Unicode tables.

impl char {
    const MIN: char = '\0';
    const MAX: char = '\u{10ffff}';
    const REPLACEMENT_CHARACTER: char = '\u{fffd}';

    fn from_u32(code: u32) -> Option<char> { matches!(code, 0..0xd800 | 0xe000..=0x10ffff).then_some(bit_cast(code)) }
    fn from_digit(digit: u32, radix: u32) -> Option<char> {
        assert!(radix <= 36, "from_digit: radix is too high (maximum 36)");
        (digit < radix).then_some((digit as u8 + if digit < 10 { b'0' } else { b'a' - 10 }) as char)
    }
    fn to_digit(self, radix: u32) -> Option<u32> {
        assert!(radix >= 2 && radix <= 36, "to_digit: invalid radix -- radix must be in the range 2 to 36 inclusive");
        let digit = if self.is_ascii_alphabetic() { (self as u32 | 0x20) - 'a' as u32 + 10 } else { self as u32 - '0' as u32 };
        (self.is_ascii_alphanumeric() && digit < radix).then_some(digit)
    }
    fn is_digit(self, radix: u32) -> bool { self.to_digit(radix).is_some() }
}

each! { [Type] [u8] [char] =>
    impl Type {
        each! { [is_class CODES]
            [is_ascii {0..=0x7f}]
            [is_ascii_uppercase {0x41..=0x5a}]
            [is_ascii_lowercase {0x61..=0x7a}]
            [is_ascii_alphabetic {0x41..=0x5a | 0x61..=0x7a}]
            [is_ascii_digit {0x30..=0x39}]
            [is_ascii_hexdigit {0x30..=0x39 | 0x41..=0x46 | 0x61..=0x66}]
            [is_ascii_alphanumeric {0x30..=0x39 | 0x41..=0x5a | 0x61..=0x7a}]
            [is_ascii_punctuation {0x21..=0x2f | 0x3a..=0x40 | 0x5b..=0x60 | 0x7b..=0x7e}]
            [is_ascii_graphic {0x21..=0x7e}]
            [is_ascii_whitespace {0x09 | 0x0a | 0x0c | 0x0d | 0x20}]
            [is_ascii_control {0..=0x1f | 0x7f}]
        =>
            fn is_class(&self) -> bool { matches!(*self as u32, CODES) }
        }
        fn to_ascii_uppercase(&self) -> Type { if self.is_ascii_lowercase() { (*self as u8 ^ 0x20) as Type } else { *self } }
        fn to_ascii_lowercase(&self) -> Type { if self.is_ascii_uppercase() { (*self as u8 ^ 0x20) as Type } else { *self } }
        fn eq_ignore_ascii_case(&self, other: &Type) -> bool { self.to_ascii_lowercase() == other.to_ascii_lowercase() }
    }
}
