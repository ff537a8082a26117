//! Writes values as postcard does. Its own writer checks its bounds by panicking, which would put a
//! panic into every device that has a link.

use core::fmt::{self, Write as _};
use postcard::{Error, Result};
use serde::{Serialize, Serializer, ser};

/// Appends values to a buffer, in postcard's format.
pub struct Writer<'a> {
    buffer: &'a mut [u8],
    length: usize,
}

impl<'a> Writer<'a> {
    /// Starts at the front of `buffer`.
    pub fn new(buffer: &'a mut [u8]) -> Self {
        Self { buffer, length: 0 }
    }

    /// Appends `value`, and returns the length so far, or `None` if it does not fit.
    pub fn push(&mut self, value: &impl Serialize) -> Option<usize> {
        value.serialize(&mut *self).ok().map(|()| self.length)
    }

    #[inline(never)]
    fn bytes(&mut self, bytes: &[u8]) -> Result<()> {
        for &byte in bytes {
            *self
                .buffer
                .get_mut(self.length)
                .ok_or(Error::SerializeBufferFull)? = byte;
            self.length += 1;
        }
        Ok(())
    }

    #[inline(never)]
    fn varint(&mut self, mut value: u32) -> Result<()> {
        while value >= 128 {
            self.bytes(&[value as u8 | 128])?;
            value >>= 7;
        }
        self.bytes(&[value as u8])
    }

    fn opened(&mut self, count: Option<usize>) -> Result<&mut Self> {
        self.varint(count.ok_or(Error::SerializeSeqLengthUnknown)? as u32)?;
        Ok(self)
    }
}

impl fmt::Write for Writer<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.bytes(text.as_bytes()).map_err(|_| fmt::Error)
    }
}

/// The methods of a `Serializer`, each as its arguments and its body.
macro_rules! methods {
    ($to:ident; $($name:ident($($argument:tt: $type:ty),*) -> $result:ty = $body:expr;)*) => {$(
        fn $name(self, $($argument: $type),*) -> Result<$result> {
            let $to = self;
            $body
        }
    )*};
}

type Name = &'static str;

impl Serializer for &mut Writer<'_> {
    type Ok = ();
    type Error = Error;
    type SerializeSeq = Self;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeTupleVariant = Self;
    type SerializeMap = Self;
    type SerializeStruct = Self;
    type SerializeStructVariant = Self;

    methods! { to;
        serialize_bool(value: bool) -> () = to.bytes(&[value.into()]);
        serialize_u8(value: u8) -> () = to.bytes(&[value]);
        serialize_u16(value: u16) -> () = to.varint(value.into());
        serialize_u32(value: u32) -> () = to.varint(value);
        serialize_u64(value: u64) -> () = to.serialize_u128(value.into());
        serialize_i8(value: i8) -> () = to.bytes(&[value as u8]);
        serialize_i16(value: i16) -> () = to.serialize_i32(value.into());
        serialize_i32(value: i32) -> () = to.varint((value << 1 ^ value >> 31) as u32);
        serialize_i64(value: i64) -> () = to.serialize_i128(value.into());
        serialize_i128(value: i128) -> () = to.serialize_u128((value << 1 ^ value >> 127) as u128);
        serialize_f32(value: f32) -> () = to.bytes(&value.to_le_bytes());
        serialize_f64(value: f64) -> () = to.bytes(&value.to_le_bytes());
        serialize_char(value: char) -> () = to.serialize_str(value.encode_utf8(&mut [0; 4]));
        serialize_str(value: &str) -> () = to.serialize_bytes(value.as_bytes());
        serialize_bytes(value: &[u8]) -> () = to.opened(Some(value.len()))?.bytes(value);
        serialize_none() -> () = to.bytes(&[0]);
        serialize_unit() -> () = to.bytes(&[]);
        serialize_unit_struct(_: Name) -> () = to.bytes(&[]);
        serialize_unit_variant(_: Name, index: u32, _: Name) -> () = to.varint(index);
        serialize_seq(count: Option<usize>) -> Self = to.opened(count);
        serialize_map(count: Option<usize>) -> Self = to.opened(count);
        serialize_tuple(_: usize) -> Self = Ok(to);
        serialize_tuple_struct(_: Name, _: usize) -> Self = Ok(to);
        serialize_struct(_: Name, _: usize) -> Self = Ok(to);
        serialize_tuple_variant(_: Name, index: u32, _: Name, _: usize) -> Self =
            to.varint(index).map(|()| to);
        serialize_struct_variant(_: Name, index: u32, _: Name, _: usize) -> Self =
            to.varint(index).map(|()| to);
    }

    fn serialize_u128(self, mut value: u128) -> Result<()> {
        while value > u128::from(u32::MAX) {
            self.bytes(&[value as u8 | 128])?;
            value >>= 7;
        }
        self.varint(value as u32)
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<()> {
        self.serialize_newtype_variant("", 1, "", value)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: Name, value: &T) -> Result<()> {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: Name,
        index: u32,
        _: Name,
        value: &T,
    ) -> Result<()> {
        self.varint(index)?;
        value.serialize(self)
    }

    /// Writes the text once to learn its length, which must come first, and then again.
    fn collect_str<T: fmt::Display + ?Sized>(self, value: &T) -> Result<()> {
        let start = self.length;
        write!(self, "{value}").map_err(|_| Error::CollectStrError)?;
        let count = core::mem::replace(&mut self.length, start) - start;
        write!(self.opened(Some(count))?, "{value}").map_err(|_| Error::CollectStrError)
    }

    fn is_human_readable(&self) -> bool {
        false
    }
}

/// The parts of any compound value follow each other with nothing between.
macro_rules! compounds {
    ($($kind:ident { $($method:ident($($name:ty)?)),* })*) => {$(
        impl ser::$kind for &mut Writer<'_> {
            type Ok = ();
            type Error = Error;

            $(fn $method<T: Serialize + ?Sized>(&mut self, $(_: $name,)? value: &T) -> Result<()> {
                value.serialize(&mut **self)
            })*

            fn end(self) -> Result<()> {
                Ok(())
            }
        }
    )*};
}

compounds! {
    SerializeSeq { serialize_element() }
    SerializeTuple { serialize_element() }
    SerializeTupleStruct { serialize_field() }
    SerializeTupleVariant { serialize_field() }
    SerializeMap { serialize_key(), serialize_value() }
    SerializeStruct { serialize_field(Name) }
    SerializeStructVariant { serialize_field(Name) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Serialize)]
    enum Shape<'a> {
        Unit,
        One(Option<i16>),
        Two(bool, f32),
        Named { text: &'a str, list: &'a [u16] },
    }

    #[test]
    fn every_kind_of_value_is_written_as_postcard_writes_it() {
        for shift in 0..128 {
            let wide = (0x9E37_79B9_7F4A_7C15_F39C_C060_5CED_C835_u128 >> shift) as i128;
            let list = &[wide as u16, 127, 128];
            let shapes = [
                Shape::Unit,
                Shape::One(None),
                Shape::One(Some(wide as i16)),
                Shape::Two(true, wide as f32),
                Shape::Named { text: "é", list },
            ];
            let numbers = (
                wide,
                -wide,
                wide as u64,
                -wide as i64,
                wide as u32,
                -wide as i32,
                wide as i8,
            );
            let value = (
                shapes,
                numbers,
                'ß',
                wide as f64,
                (),
                format_args!("{wide}"),
            );
            let (mut ours, mut theirs) = ([0; 256], [0; 256]);
            let expected = postcard::to_slice(&value, &mut theirs).unwrap();
            let length = Writer::new(&mut ours).push(&value).unwrap();
            assert_eq!(&ours[..length], expected);
            assert_eq!(Writer::new(&mut ours[..length - 1]).push(&value), None);
        }
    }
}
