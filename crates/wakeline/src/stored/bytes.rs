//! Lays out the parts of a file in whole bytes, which compress where packed bits do not. A reader counts the memory that
//! lists take, so that no file can make it take more than a fixed amount.

use std::ops::{Deref, DerefMut};

use super::error::FileError;
use crate::wire::{unzigzag, zigzag};

pub(super) const MAX_BYTES: usize = 256 << 20;
const MAX_MEMORY: usize = 512 << 20;
/// About what an allocator adds to each allocation.
const OVERHEAD: usize = 24;

/// The encoding of one of the game's values.
pub(crate) type Blob = Box<[u8]>;

pub(crate) trait Plain: Sized {
    fn write(&self, writer: &mut Writer);
    fn read(reader: &mut Reader<'_>) -> Result<Self, FileError>;
}

#[derive(Default)]
pub(crate) struct Writer {
    bytes: Vec<u8>,
    /// What a reader will count.
    memory: usize,
}

pub(crate) struct Reader<'a> {
    bytes: &'a [u8],
    memory: usize,
}

fn memory_of(len: usize, item_size: usize) -> usize {
    len.saturating_mul(item_size).saturating_add(if len > 0 { OVERHEAD } else { 0 })
}

impl Writer {
    /// It refuses what a reader would.
    pub(crate) fn bytes(&self) -> Result<&[u8], FileError> {
        let fits = self.bytes.len() <= MAX_BYTES && self.memory <= MAX_MEMORY;
        if fits { Ok(&self.bytes) } else { Err(FileError::TooLarge) }
    }

    pub(crate) fn of(value: &impl Plain) -> Self {
        let mut writer = Self::default();
        value.write(&mut writer);
        writer
    }

    fn write_len(&mut self, len: usize, item_size: usize) {
        self.memory = self.memory.saturating_add(memory_of(len, item_size));
        (len as u64).write(self);
    }
}

impl<'a> Reader<'a> {
    /// Reads so many values, which must take up all the bytes.
    pub(crate) fn all<T: Plain>(bytes: &'a [u8], count: usize) -> Result<Vec<T>, FileError> {
        let mut reader = Self { bytes, memory: 0 };
        let values = (0..count).map(|_| T::read(&mut reader)).collect::<Result<_, _>>()?;
        if reader.bytes.is_empty() { Ok(values) } else { Err(FileError::Damaged) }
    }

    pub(crate) fn one<T: Plain>(bytes: &'a [u8]) -> Result<T, FileError> {
        Ok(Self::all(bytes, 1)?.remove(0))
    }

    fn read_len(&mut self, item_size: usize) -> Result<usize, FileError> {
        let len = usize::try_from(u64::read(self)?).ok().filter(|&len| len <= self.bytes.len());
        let len = len.ok_or(FileError::Damaged)?;
        self.memory = self.memory.saturating_add(memory_of(len, item_size));
        if self.memory <= MAX_MEMORY { Ok(len) } else { Err(FileError::TooLarge) }
    }

    fn read_blob(&mut self) -> Result<&'a [u8], FileError> {
        let len = self.read_len(1)?;
        self.bytes.split_off(..len).ok_or(FileError::Damaged)
    }
}

/// LEB128.
impl Plain for u64 {
    fn write(&self, writer: &mut Writer) {
        let mut rest = *self;
        while rest >= 128 {
            writer.bytes.push(rest as u8 | 128);
            rest >>= 7;
        }
        writer.bytes.push(rest as u8);
    }

    fn read(reader: &mut Reader<'_>) -> Result<Self, FileError> {
        let mut value = 0;
        for shift in (0..64).step_by(7) {
            let &byte = reader.bytes.split_off_first().ok_or(FileError::Damaged)?;
            value |= u64::from(byte & 127) << shift;
            if byte < 128 {
                return Ok(value);
            }
        }
        Err(FileError::Damaged)
    }
}

impl Plain for Blob {
    fn write(&self, writer: &mut Writer) {
        writer.write_len(self.len(), 1);
        writer.bytes.extend_from_slice(self);
    }

    fn read(reader: &mut Reader<'_>) -> Result<Self, FileError> {
        reader.read_blob().map(Self::from)
    }
}

impl Plain for String {
    fn write(&self, writer: &mut Writer) {
        Blob::from(self.as_bytes()).write(writer);
    }

    fn read(reader: &mut Reader<'_>) -> Result<Self, FileError> {
        str::from_utf8(reader.read_blob()?).map(Self::from).or(Err(FileError::Damaged))
    }
}

impl<T: Plain> Plain for Vec<T> {
    fn write(&self, writer: &mut Writer) {
        writer.write_len(self.len(), size_of::<T>());
        self.iter().for_each(|item| item.write(writer));
    }

    fn read(reader: &mut Reader<'_>) -> Result<Self, FileError> {
        let len = reader.read_len(size_of::<T>())?;
        let mut items = Self::with_capacity(len);
        for _ in 0..len {
            items.push(T::read(reader)?);
        }
        Ok(items)
    }
}

impl<T: Plain> Plain for Option<T> {
    fn write(&self, writer: &mut Writer) {
        u64::from(self.is_some()).write(writer);
        self.iter().for_each(|value| value.write(writer));
    }

    fn read(reader: &mut Reader<'_>) -> Result<Self, FileError> {
        (u64::read(reader)? != 0).then(|| T::read(reader)).transpose()
    }
}

impl<A: Plain, B: Plain> Plain for (A, B) {
    fn write(&self, writer: &mut Writer) {
        self.0.write(writer);
        self.1.write(writer);
    }

    fn read(reader: &mut Reader<'_>) -> Result<Self, FileError> {
        Ok((A::read(reader)?, B::read(reader)?))
    }
}

/// Numbers that mostly rise by little, such as ids. Each is stored as its difference from the one before.
#[derive(Clone, Default)]
pub(crate) struct Keys(pub(crate) Vec<u64>);

impl Plain for Keys {
    fn write(&self, writer: &mut Writer) {
        writer.write_len(self.len(), size_of::<u64>());
        for (key, before) in self.iter().zip([&0].into_iter().chain(self.iter())) {
            zigzag(key.wrapping_sub(*before) as i64).write(writer);
        }
    }

    fn read(reader: &mut Reader<'_>) -> Result<Self, FileError> {
        let (mut keys, mut before) = (Vec::<u64>::read(reader)?, 0_u64);
        for key in &mut keys {
            before = before.wrapping_add_signed(unzigzag(*key));
            *key = before;
        }
        Ok(Self(keys))
    }
}

impl Deref for Keys {
    type Target = Vec<u64>;

    fn deref(&self) -> &Vec<u64> {
        &self.0
    }
}

impl DerefMut for Keys {
    fn deref_mut(&mut self) -> &mut Vec<u64> {
        &mut self.0
    }
}

impl FromIterator<u64> for Keys {
    fn from_iter<T: IntoIterator<Item = u64>>(keys: T) -> Self {
        Self(Vec::from_iter(keys))
    }
}

/// Declares a struct that is stored as its fields, in order.
macro_rules! plain {
    ($(#[$meta:meta])* struct $name:ident { $($(#[$note:meta])* $field:ident: $type:ty,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Default)]
        pub(crate) struct $name { $($(#[$note])* pub(crate) $field: $type,)* }

        impl $crate::stored::bytes::Plain for $name {
            fn write(&self, writer: &mut $crate::stored::bytes::Writer) {
                $($crate::stored::bytes::Plain::write(&self.$field, writer);)*
            }

            fn read(reader: &mut $crate::stored::bytes::Reader<'_>) -> Result<Self, $crate::stored::error::FileError> {
                Ok(Self { $($field: $crate::stored::bytes::Plain::read(reader)?,)* })
            }
        }
    };
}
pub(crate) use plain;

#[cfg(test)]
proptest::proptest! {
    #[test]
    fn what_is_written_is_read_and_no_part_of_it_is(keys: Vec<u64>, texts: Vec<Option<String>>) {
        let writer = Writer::of(&(Keys(keys.clone()), texts.clone()));
        let (bytes, read) = (writer.bytes().unwrap(), Reader::one::<(Keys, Vec<Option<String>>)>);
        let (Keys(read_keys), read_texts) = read(bytes).unwrap();
        assert_eq!((read_keys, read_texts), (keys, texts));
        assert!(read(&bytes[..bytes.len() - 1]).is_err());
    }
}

#[test]
fn a_list_that_would_take_too_much_memory_is_refused_before_it_is_made() {
    let count = MAX_MEMORY / size_of::<Vec<u64>>() + 1;
    let mut bytes = Writer::of(&(count as u64)).bytes;
    bytes.resize(bytes.len() + count, 0);
    assert_eq!(Reader::one::<Vec<Vec<u64>>>(&bytes), Err(FileError::TooLarge));
}
