//! Takes any game's input apart into numbers, its **axes**, so that each can be coded against its own past.
//!
//! It works on the input's encoding, guided by the schema, so a game's own type needs no code for it. Joining the axes
//! gives back the very bits that were split, whatever a schema that was written by hand may claim.

use smallvec::SmallVec;

use crate::wire::{
    BitReader, BitWriter, DecodeError, Schema, bit_width, formats::LONGEST_SHORT_ARRAY, nearest,
    unzigzag, zigzag,
};

/// After so many axes, or so many nested types, the remaining fields are bytes of the rest.
const MAX_AXES: usize = 64;
const MAX_DEPTH: usize = 8;
/// The most bytes that may follow the last field whose shape is known.
const MAX_REST_BYTES: usize = 32;
const REST_LENGTH_BITS: u32 = bit_width(MAX_REST_BYTES as u64 * 8);
/// The widest axis whose every value is worth a code of its own.
const MAX_LEVEL_BITS: u32 = 4;

/// One value for each axis.
pub(crate) type Values = SmallVec<[u64; 12]>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Axis {
    pub(crate) sort: Sort,
    pub(crate) bits: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Sort {
    /// One of a few values, such as an axis of a stick or a variant of an enum.
    Level,
    /// A quantity that mostly moves by little, such as an angle. It wraps.
    Number,
    /// Bits that change one at a time.
    Switches,
    /// The presses of the buttons that are the axis before.
    Presses,
}

/// A run of bits in the encoding. Each names the first of its axes.
enum Field {
    Fixed(usize),
    Unsigned(usize),
    Signed(usize),
    Point(usize),
    Buttons(usize),
    /// An enum, or an option.
    Choice(usize, Vec<Vec<Field>>),
    /// All the bits that are left.
    Rest,
}

/// How one type of input is split.
pub(crate) struct Axes {
    axes: Vec<Axis>,
    fields: Vec<Field>,
    /// The axis of the rest's length in bits, which those of its bytes follow.
    rest: Option<usize>,
    has_numbers: bool,
}

impl Axes {
    pub(crate) fn new(schema: &Schema) -> Self {
        let mut this =
            Self { axes: Vec::new(), fields: Vec::new(), rest: None, has_numbers: false };
        this.fields = this.fields_of([schema], 0);
        this.has_numbers = this.axes.iter().any(|axis| axis.sort == Sort::Number);
        this
    }

    #[inline]
    pub(crate) fn all(&self) -> &[Axis] {
        &self.axes
    }

    /// Whether the way in which an input last moved says anything of its next move.
    #[inline]
    pub(crate) fn has_numbers(&self) -> bool {
        self.has_numbers
    }

    /// Whether some part of the input has a shape that it does not know.
    pub(crate) fn has_rest(&self) -> bool {
        self.rest.is_some()
    }

    #[inline]
    pub(crate) fn zeros(&self) -> Values {
        Values::from_elem(0, self.axes.len())
    }

    /// Overwrites the axes that an encoding has. Those of an absent option or of another variant stay as they were.
    /// It fails if the encoding does not fit the schema, or is too long.
    #[inline]
    pub(crate) fn split(
        &self,
        encoding: &mut BitWriter,
        values: &mut [u64],
    ) -> Result<(), DecodeError> {
        let bits = encoding.bit_len();
        let mut reader = BitReader::new(encoding.finish()).split(bits)?;
        self.read(&self.fields, &mut reader, values)?;
        if reader.remaining() == 0 { Ok(()) } else { Err(DecodeError::Trailing) }
    }

    /// It fails if the values are none that a split gives.
    pub(crate) fn join(&self, values: &[u64], writer: &mut BitWriter) -> Result<(), DecodeError> {
        self.write(&self.fields, values, writer).map(|_| ())
    }

    fn add(&mut self, sort: Sort, bits: u32) -> usize {
        self.axes.push(Axis { sort, bits });
        self.axes.len() - 1
    }

    fn add_unsigned(&mut self, bits: u32) -> usize {
        let sort = match bits {
            1 => Sort::Switches,
            ..=MAX_LEVEL_BITS => Sort::Level,
            _ => Sort::Number,
        };
        self.add(sort, bits)
    }

    fn add_rest(&mut self) -> Field {
        if self.rest.is_none() {
            self.rest = Some(self.add(Sort::Number, REST_LENGTH_BITS));
            for _ in 0..MAX_REST_BYTES {
                self.add(Sort::Number, 8);
            }
        }
        Field::Rest
    }

    fn fields_of<'a>(
        &mut self,
        schemas: impl IntoIterator<Item = &'a Schema>,
        depth: usize,
    ) -> Vec<Field> {
        let mut fields = Vec::new();
        for schema in schemas {
            fields.extend(self.fields_of_one(schema, depth + 1));
            if matches!(fields.last(), Some(Field::Rest)) {
                break;
            }
        }
        fields
    }

    fn fields_of_one(&mut self, schema: &Schema, depth: usize) -> Vec<Field> {
        if self.axes.len() >= MAX_AXES || depth > MAX_DEPTH {
            return vec![self.add_rest()];
        }
        let mut fixed = |bits| Field::Fixed(self.add_unsigned(bits));
        let field = match schema {
            Schema::Named("Stick") => return vec![fixed(4), fixed(4)],
            Schema::Named("bool") => fixed(1),
            Schema::Named("u8" | "i8") => fixed(8),
            Schema::Named("u16" | "i16") => fixed(16),
            Schema::Named("f32") => fixed(32),
            Schema::Named("f64") => fixed(64),
            Schema::Range { min, max } => fixed(bit_width(max.wrapping_sub(*min) as u64)),
            Schema::Quantized { min, max, step } => {
                fixed(bit_width(nearest(max / step).wrapping_sub(nearest(min / step)) as u64))
            }
            Schema::Angle { bits } => fixed((*bits).min(64)),
            Schema::Named("u32" | "u64" | "usize" | "NonZeroU64") => {
                Field::Unsigned(self.add(Sort::Number, 64))
            }
            Schema::Named("i32" | "i64" | "isize") => Field::Signed(self.add(Sort::Number, 64)),
            Schema::Named("Point") => Field::Point([(); 2].map(|()| self.add(Sort::Number, 64))[0]),
            Schema::Flags(flags) => {
                let bits = bit_width(flags.iter().fold(0, |all, (_, flag)| all | flag));
                Field::Buttons([Sort::Switches, Sort::Presses].map(|sort| self.add(sort, bits))[0])
            }
            Schema::Option(inner) => Field::Choice(
                self.add_unsigned(1),
                vec![Vec::new(), self.fields_of([&**inner], depth)],
            ),
            Schema::Enum { variants, .. } => {
                let axis = self.add_unsigned(bit_width(variants.len().saturating_sub(1) as u64));
                let variants = variants.iter().map(|variant| {
                    self.fields_of(variant.fields.iter().map(|field| &field.schema), depth)
                });
                Field::Choice(axis, variants.collect())
            }
            Schema::Struct { fields, .. } => {
                return self.fields_of(fields.iter().map(|field| &field.schema), depth);
            }
            Schema::Tuple(items) => return self.fields_of(items, depth),
            Schema::Array { item, len } if *len <= LONGEST_SHORT_ARRAY => {
                return self.fields_of(std::iter::repeat_n(&**item, *len), depth);
            }
            Schema::Plain(inner) => return self.fields_of([&**inner], depth),
            Schema::Boxed(inner) => return self.fields_of([&inner.get()], depth),
            _ => self.add_rest(),
        };
        vec![field]
    }

    /// Says whether more fields may follow, here and below.
    fn read(
        &self,
        fields: &[Field],
        reader: &mut BitReader<'_>,
        values: &mut [u64],
    ) -> Result<bool, DecodeError> {
        for field in fields {
            match *field {
                Field::Fixed(axis) => values[axis] = reader.read_bits(self.axes[axis].bits)?,
                Field::Unsigned(axis) => values[axis] = reader.read_varint()?,
                Field::Signed(axis) => values[axis] = reader.read_signed()? as u64,
                Field::Point(axis) => {
                    let width = reader.read_width()?;
                    let [x, y] = [reader.read_bits(width)?, reader.read_bits(width)?];
                    if bit_width(x | y) != width {
                        return Err(DecodeError::Invalid);
                    }
                    values[axis..][..2].copy_from_slice(&[x, y].map(|it| unzigzag(it) as u64));
                }
                Field::Buttons(axis) => {
                    let bits = self.axes[axis].bits;
                    values[axis] = reader.read_bits(bits)?;
                    let has_press = reader.read_bool()?;
                    values[axis + 1] = if has_press { reader.read_bits(bits)? } else { 0 };
                    if has_press && values[axis + 1] == 0 {
                        return Err(DecodeError::Invalid);
                    }
                }
                Field::Choice(axis, ref variants) => {
                    let variant = reader.read_choice(variants.len())?;
                    values[axis] = variant as u64;
                    if !self.read(&variants[variant], reader, values)? {
                        return Ok(false);
                    }
                }
                Field::Rest => {
                    let (axis, bits) = (self.rest.expect("it was added"), reader.remaining());
                    if bits > MAX_REST_BYTES * 8 {
                        return Err(DecodeError::Trailing);
                    }
                    values[axis] = bits as u64;
                    for byte in &mut values[axis + 1..][..bits.div_ceil(8)] {
                        *byte = reader.read_bits(reader.remaining().min(8) as u32)?;
                    }
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }

    fn write(
        &self,
        fields: &[Field],
        values: &[u64],
        writer: &mut BitWriter,
    ) -> Result<bool, DecodeError> {
        for field in fields {
            match *field {
                Field::Fixed(axis) => writer.write_bits(values[axis], self.axes[axis].bits),
                Field::Unsigned(axis) => writer.write_varint(values[axis]),
                Field::Signed(axis) => writer.write_signed(values[axis] as i64),
                Field::Point(axis) => {
                    let [x, y] = [axis, axis + 1].map(|axis| zigzag(values[axis] as i64));
                    let width = bit_width(x | y);
                    writer.write_width(width);
                    writer.write_bits(x, width);
                    writer.write_bits(y, width);
                }
                Field::Buttons(axis) => {
                    let (bits, presses) = (self.axes[axis].bits, values[axis + 1]);
                    writer.write_bits(values[axis], bits);
                    writer.write_bool(presses != 0);
                    writer.write_bits(presses, if presses != 0 { bits } else { 0 });
                }
                Field::Choice(axis, ref variants) => {
                    let variant = usize::try_from(values[axis]).unwrap_or(usize::MAX);
                    let fields = variants.get(variant).ok_or(DecodeError::Invalid)?;
                    writer.write_choice(variant, variants.len());
                    if !self.write(fields, values, writer)? {
                        return Ok(false);
                    }
                }
                Field::Rest => {
                    let axis = self.rest.expect("it was added");
                    let mut bits = values[axis];
                    for &byte in &values[axis + 1..][..MAX_REST_BYTES] {
                        writer.write_bits(byte, bits.min(8) as u32);
                        bits = bits.saturating_sub(8);
                    }
                    return if bits == 0 { Ok(false) } else { Err(DecodeError::Invalid) };
                }
            }
        }
        Ok(true)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::{
        input::{Aim, Buttons, CoarseAim, Stick},
        math::Point,
        wire::Wire,
    };

    bitflags::bitflags! {
        struct Button: u8 { const JUMP = 1; const FIRE = 4; }
    }

    #[derive(Wire)]
    enum Order {
        Wait,
        Go(Point, i32),
        Say(String),
    }

    #[derive(Wire)]
    struct Everything {
        stick: Stick,
        aims: (Option<Aim>, CoarseAim<10>),
        buttons: Buttons<Button>,
        #[wire(range = -1.0..=1.0, step = 0.01)]
        pedals: [f32; 2],
        order: Order,
        count: u32,
    }

    #[test]
    fn each_number_of_a_shooter_is_an_axis() {
        let axes = Axes::new(&<(Stick, Aim, Buttons<Button>)>::schema());
        let found: Vec<_> = axes.all().iter().map(|axis| (axis.sort, axis.bits)).collect();
        let [level, number] = [Sort::Level, Sort::Number];
        let buttons = [(Sort::Switches, 3), (Sort::Presses, 3)];
        assert_eq!(found[..4], [(level, 4), (level, 4), (number, 16), (number, 15)]);
        assert_eq!(found[4..], buttons);
    }

    #[test]
    fn a_type_that_is_huge_or_contains_itself_has_few_axes() {
        #[derive(Wire)]
        struct Tree([Option<Box<Tree>>; 8]);

        for schema in [Tree::schema(), <[[u16; 32]; 32]>::schema()] {
            assert!(Axes::new(&schema).all().len() <= MAX_AXES + MAX_REST_BYTES + 2);
        }
    }

    proptest! {
        #[test]
        fn any_bits_that_split_join_again_exactly(bits in prop::collection::vec(any::<bool>(), 60..200)) {
            let axes = Axes::new(&Everything::schema());
            for len in 0..bits.len() {
                let (mut encoding, mut joined) = (BitWriter::new(), BitWriter::new());
                for &bit in &bits[..len] {
                    encoding.write_bool(bit);
                }
                let mut values = axes.zeros();
                if axes.split(&mut encoding, &mut values).is_ok() {
                    axes.join(&values, &mut joined).unwrap();
                    prop_assert_eq!((joined.bit_len(), joined.finish()), (len, encoding.finish()));
                }
            }
        }

        #[test]
        fn what_a_derived_type_writes_splits(yaw in -4.0_f32..4.0, far in -1e6..1e6, order in 0..3, count: u32) {
            let (aim, mut buttons) = (Aim::new(yaw, yaw), Buttons::default());
            buttons.update(Button::from_bits_truncate(count as u8));
            let input = Everything {
                stick: Stick::new(yaw, 1.0),
                aims: ((far > 0.0).then_some(aim), CoarseAim::with_exact(aim)),
                buttons,
                pedals: [yaw, 0.5],
                order: match order {
                    0 => Order::Wait,
                    1 => Order::Go(Point::new(far, 1.0), -7),
                    _ => Order::Say(count.to_string()),
                },
                count,
            };
            let (axes, mut encoding) = (Axes::new(&Everything::schema()), BitWriter::new());
            input.encode(&mut encoding);
            prop_assert!(axes.split(&mut encoding, &mut axes.zeros()).is_ok());
        }
    }
}
