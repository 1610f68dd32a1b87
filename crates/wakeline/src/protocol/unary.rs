//! Gives the commonest choices the shortest codes, in a way that stays the same when a choice is added.

/// An enum that goes as many ones as its variant's index, and a zero. So the commonest
/// is the shortest, and a new variant changes no other's code.
macro_rules! unary {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident),* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy)]
        pub(crate) enum $name { $($(#[$variant_doc])* $variant),* }

        impl $name {
            #[inline]
            pub(crate) fn write(self, writer: &mut BitWriter) {
                writer.write_bits((1 << self as u32) - 1, self as u32 + 1);
            }

            #[inline]
            pub(crate) fn read(reader: &mut BitReader<'_>) -> Result<Self, DecodeError> {
                $(if !reader.read_bool()? { return Ok(Self::$variant); })*
                Err(DecodeError::Invalid)
            }
        }
    };
}
pub(super) use unary;
