//! Copies plain data in bulk. `#[wire(plain)]` expands to calls of these.

use bytemuck::Pod;

use super::{BitReader, BitWriter, DecodeError};

const _: () = assert!(cfg!(target_endian = "little"), "Wakeline needs a little-endian target");

#[inline]
pub fn encode_slice<T: Pod>(values: &[T], writer: &mut BitWriter) {
    const { assert!(size_of::<T>() > 0, "plain data must have at least one byte") };
    writer.write_bytes(bytemuck::cast_slice(values));
}

#[inline(always)]
pub fn decode_vec<T: Pod>(len: usize, reader: &mut BitReader<'_>) -> Result<Vec<T>, DecodeError> {
    if len > reader.remaining() / 8 / size_of::<T>().max(1) {
        return Err(DecodeError::Truncated);
    }
    // Not `vec!`, whose zeroed allocation is the slower one for short lists.
    let mut values = Vec::with_capacity(len);
    values.resize(len, T::zeroed());
    reader.read_bytes(bytemuck::cast_slice_mut(&mut values))?;
    Ok(values)
}

/// The two slice methods of `Wire`, for a type that is `Pod`.
macro_rules! copied_in_bulk {
    () => {
        #[inline]
        fn encode_slice(values: &[Self], writer: &mut BitWriter) {
            $crate::wire::plain::encode_slice(values, writer);
        }

        #[inline(always)]
        fn decode_vec(len: usize, reader: &mut BitReader<'_>) -> Result<Vec<Self>, DecodeError> {
            $crate::wire::plain::decode_vec(len, reader)
        }
    };
}
pub(super) use copied_in_bulk;
