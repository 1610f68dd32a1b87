//! Turns the encoding of a value of one shape into that of another, matching fields, variants and flags by name.
//! Whatever would be lost is reported, unless the game has retired it.

use std::collections::BTreeSet;

use super::{
    bytes::Blob,
    error::FileError,
    scalar::{Leaf, Scalar},
    shape::{Node, Parts, Shape},
};
use crate::{
    text::plain_text,
    wire::{BitReader, BitWriter, DecodeError, Wire, bit_width, formats::LONGEST_SHORT_ARRAY},
};

const MAX_DEPTH: u32 = 256;
/// The work that a value may take, and more for each of its bits. Nodes can have no bits, and could otherwise go on for ever.
const BASE_STEPS: usize = 1024;
const STEPS_PER_BIT: usize = 16;
const MAX_PROBLEMS: usize = 32;
const MAX_PROBLEM_BYTES: usize = 200;

/// What the game has said of the names in its older saves. A name is `Type` or `Type.part`.
#[derive(Clone, Default)]
pub(crate) struct Renames {
    /// Each old name, and its last part as it is now.
    pub(crate) renamed: Vec<(String, String)>,
    pub(crate) retired: Vec<String>,
}

/// What a save holds that has no place.
#[derive(Default)]
pub(crate) struct Problems(BTreeSet<String>);

impl Problems {
    pub(crate) fn add(&mut self, problem: &str) {
        if self.0.len() < MAX_PROBLEMS {
            self.0.insert(plain_text(problem, MAX_PROBLEM_BYTES));
        }
    }

    pub(crate) fn into_result(self) -> Result<(), FileError> {
        if self.0.is_empty() { Ok(()) } else { Err(FileError::Unreadable(Vec::from_iter(self.0))) }
    }
}

/// The names of the type whose part is meant, as it was saved and as it is now. A type itself has none.
type Owner<'a> = Option<[&'a str; 2]>;

fn is_named(path: &str, owner: Owner<'_>, name: &str) -> bool {
    match (path.split_once('.'), owner) {
        (Some((of, part)), Some(owner)) => part == name && owner.contains(&of),
        (None, None) => path == name,
        _ => false,
    }
}

impl Renames {
    /// What a name has become, through any number of renamings. A save that `has` the new name is from after one.
    pub(crate) fn follow<'a>(
        &'a self,
        owner: Owner<'_>,
        mut name: &'a str,
        has: impl Fn(&str) -> bool,
    ) -> &'a str {
        for _ in &self.renamed {
            match self.renamed.iter().find(|(old, new)| is_named(old, owner, name) && !has(new)) {
                Some((_, new)) => name = new,
                None => break,
            }
        }
        name
    }

    pub(crate) fn is_retired(&self, owner: Owner<'_>, name: &str) -> bool {
        self.retired.iter().any(|path| is_named(path, owner, name))
    }

    /// The place of a saved part among the parts of today.
    fn place(&self, owner: [&str; 2], name: &str, [from, to]: [&Parts; 2]) -> Option<usize> {
        let name = self.follow(Some(owner), name, |new| from.iter().any(|it| it.0 == new));
        to.iter().position(|it| it.0 == name)
    }
}

/// How the values in one place are laid out.
#[derive(Clone, Copy, PartialEq)]
enum Layout {
    Packed,
    /// As the items of a `Vec` are.
    Bulk,
    /// As the fields of a plain struct are there.
    Memory,
}

/// A node where it stands.
#[derive(Clone, Copy)]
struct At<'a> {
    shape: &'a Shape,
    node: &'a Node,
    layout: Layout,
    max_len: Option<usize>,
}

enum Stop {
    Damaged,
    /// What is wrong, and the innermost field that it is in.
    Misfit(String, Option<String>),
}

impl From<DecodeError> for Stop {
    fn from(_: DecodeError) -> Self {
        Self::Damaged
    }
}

fn misfit(why: &str) -> Stop {
    Stop::Misfit(why.into(), None)
}

impl<'a> At<'a> {
    /// It looks through the nodes that only wrap another.
    fn new(shape: &'a Shape, mut index: u64, mut layout: Layout) -> Result<Self, Stop> {
        let mut max_len = None;
        for _ in 0..MAX_DEPTH {
            let node =
                usize::try_from(index).ok().and_then(|it| shape.0.get(it)).ok_or(Stop::Damaged)?;
            (index, layout, max_len) = match *node {
                Node::Boxed(inner) => (inner, Layout::Packed, None),
                Node::Plain(inner) if layout != Layout::Packed => (inner, Layout::Memory, None),
                Node::Plain(inner) => (inner, layout, None),
                Node::Capped(inner, max_len) => (inner, Layout::Packed, Some(max_len)),
                _ => return Ok(Self { shape, node, layout, max_len }),
            };
        }
        Err(Stop::Damaged)
    }

    fn part(self, index: u64) -> Result<Self, Stop> {
        Self::new(
            self.shape,
            index,
            if self.layout == Layout::Memory { self.layout } else { Layout::Packed },
        )
    }

    /// The item of a list or an array, the array's length, and whether an item takes at least one bit.
    fn items(self) -> Result<Option<(Self, Option<usize>, bool)>, Stop> {
        let (item, len, layout) = match *self.node {
            Node::List(item) => (item, None, Layout::Bulk),
            Node::Array(item, len)
                if self.layout == Layout::Packed && len > LONGEST_SHORT_ARRAY =>
            {
                (item, Some(len), Layout::Bulk)
            }
            Node::Array(item, len) => (item, Some(len), self.layout),
            _ => return Ok(None),
        };
        Ok(Some((Self::new(self.shape, item, layout)?, len, layout == Layout::Bulk)))
    }

    fn leaf(self) -> Leaf<'a> {
        Leaf { node: self.node, is_bulk: self.layout != Layout::Packed, max_len: self.max_len }
    }
}

fn flag_bits(flags: &Parts) -> u32 {
    bit_width(flags.iter().fold(0, |all, flag| all | flag.1))
}

fn padded(
    is_padded: bool,
    writer: &mut BitWriter,
    write: impl FnOnce(&mut BitWriter) -> Result<(), Stop>,
) -> Result<(), Stop> {
    let before = writer.bit_len();
    write(writer)?;
    if is_padded && writer.bit_len() == before {
        writer.write_bool(false);
    }
    Ok(())
}

/// Writes the value of a field that has been added.
fn write_zero(to: At<'_>, writer: &mut BitWriter, depth: u32) -> Result<(), Stop> {
    let no_zero = || misfit("is new, and its type has no zero to start from");
    let depth = Some(depth + 1).filter(|&depth| depth < MAX_DEPTH).ok_or_else(no_zero)?;
    match (to.node, to.items()?) {
        (_, Some((item, Some(len), is_padded))) => {
            (0..len).try_for_each(|_| {
                padded(is_padded, writer, |writer| write_zero(item, writer, depth))
            })?;
        }
        (_, Some(_)) => writer.write_varint(0),
        (Node::Option(_), _) => writer.write_bool(false),
        (Node::Flags(flags), _) => {
            writer.write_bits(0, flag_bits(flags));
            writer.write_bool(false);
        }
        (Node::Struct(_, fields), _) => {
            fields.iter().try_for_each(|field| write_zero(to.part(field.1)?, writer, depth))?
        }
        (Node::Enum(_, variants), _) => {
            let first = variants.first().ok_or_else(no_zero)?;
            writer.write_choice(0, variants.len());
            write_zero(to.part(first.1)?, writer, depth)?;
        }
        _ => to.leaf().write_zero(writer).ok_or_else(no_zero)?,
    }
    Ok(())
}

pub(crate) struct Fitter<'a> {
    renames: &'a Renames,
    pub(crate) problems: Problems,
    steps_left: usize,
    depth: u32,
}

impl<'a> Fitter<'a> {
    pub(crate) fn new(renames: &'a Renames) -> Self {
        Self { renames, problems: Problems::default(), steps_left: 0, depth: 0 }
    }

    /// Rewrites the values of the type `name`, and says whether it could. If not, there is a problem that says why.
    pub(crate) fn fit_all(
        &mut self,
        name: &str,
        [from, to]: [&Shape; 2],
        values: &mut [Blob],
    ) -> bool {
        if from == to {
            return true;
        }
        for value in values {
            self.steps_left = BASE_STEPS + STEPS_PER_BIT * 8 * value.len();
            let (mut reader, mut writer) = (BitReader::new(value), BitWriter::new());
            let fitted = At::new(from, 0, Layout::Packed).and_then(|from| {
                self.fit([from, At::new(to, 0, Layout::Packed)?], &mut reader, &mut writer)
            });
            match fitted.and_then(|()| Ok(reader.finish()?)) {
                Ok(()) => *value = writer.into_bytes().into(),
                Err(stop) => {
                    self.problems.add(&match stop {
                        Stop::Misfit(why, field) => {
                            format!("`{}` {why}", field.as_deref().unwrap_or(name))
                        }
                        Stop::Damaged => format!("`{name}` is not encoded as its schema says"),
                    });
                    return false;
                }
            }
        }
        true
    }

    fn spend(&mut self, steps: usize) -> Result<(), Stop> {
        self.steps_left = self.steps_left.checked_sub(steps).ok_or(Stop::Damaged)?;
        Ok(())
    }

    fn fit(
        &mut self,
        nodes: [At<'_>; 2],
        reader: &mut BitReader<'_>,
        writer: &mut BitWriter,
    ) -> Result<(), Stop> {
        self.spend(1)?;
        self.depth += 1;
        let outcome = if self.depth < MAX_DEPTH {
            self.fit_node(nodes, reader, writer)
        } else {
            Err(Stop::Damaged)
        };
        self.depth -= 1;
        outcome
    }

    fn fit_node(
        &mut self,
        [from, to]: [At<'_>; 2],
        reader: &mut BitReader<'_>,
        writer: &mut BitWriter,
    ) -> Result<(), Stop> {
        if let Some((from_items, to_items)) = from.items()?.zip(to.items()?) {
            return self.fit_items([from_items, to_items], to.max_len, reader, writer);
        }
        match (from.node, to.node) {
            (&Node::Option(inner), _) => match (reader.read_bool()?, to.node) {
                (true, &Node::Option(to_inner)) => {
                    writer.write_bool(true);
                    self.fit([from.part(inner)?, to.part(to_inner)?], reader, writer)?;
                }
                (true, _) => self.fit([from.part(inner)?, to], reader, writer)?,
                (false, Node::Option(_)) => writer.write_bool(false),
                (false, _) => return Err(misfit("is `None`, and is no longer an option")),
            },
            (_, &Node::Option(inner)) => {
                writer.write_bool(true);
                self.fit([from, to.part(inner)?], reader, writer)?;
            }
            (Node::Struct(old, saved), Node::Struct(new, fields)) => {
                self.fit_fields([from, to], [old, new], [saved, fields], reader, writer)?;
            }
            (Node::Named(name), Node::Struct(new, _)) if name == "Point" && new == "Point3" => {
                self.fit([from, from], reader, writer)?;
                writer.write_signed(0);
            }
            (Node::Enum(old, saved), Node::Enum(new, variants)) => {
                self.spend(saved.len() / 16)?;
                let (name, variant) = &saved[reader.read_choice(saved.len())?];
                let place = self.renames.place([old, new], name, [saved, variants]);
                let place =
                    place.ok_or_else(|| misfit(&format!("is `{old}.{name}`, which is gone")))?;
                writer.write_choice(place, variants.len());
                self.fit([from.part(*variant)?, to.part(variants[place].1)?], reader, writer)?;
            }
            (Node::Flags(saved), Node::Flags(flags)) => {
                self.fit_flags([saved, flags], reader, writer)?;
                let has_presses = reader.read_bool()?;
                writer.write_bool(has_presses);
                if has_presses {
                    self.fit_flags([saved, flags], reader, writer)?;
                }
            }
            (Node::Named(_) | Node::Range(..) | Node::Quantized(_) | Node::Angle(_), _) => {
                let value = from
                    .leaf()
                    .read(reader)?
                    .ok_or_else(|| misfit("has a codec of its own, so it cannot be taken apart"))?;
                to.leaf().write(&value, writer).ok_or_else(|| match value {
                    Scalar::Integer(value) => {
                        misfit(&format!("is {value}, which its type no longer holds"))
                    }
                    Scalar::Number(value) => {
                        misfit(&format!("is {value}, which its type no longer holds"))
                    }
                    _ => misfit("has a value that its type no longer holds"),
                })?;
            }
            _ => return Err(misfit("is now of another sort of type")),
        }
        Ok(())
    }

    fn fit_items(
        &mut self,
        [(from, saved_len, was_padded), (to, fixed_len, is_padded)]: [(At<'_>, Option<usize>, bool);
            2],
        max_len: Option<usize>,
        reader: &mut BitReader<'_>,
        writer: &mut BitWriter,
    ) -> Result<(), Stop> {
        let len = saved_len.map_or_else(|| reader.read_len(), Ok)?;
        if fixed_len.or(max_len).is_some_and(|most| len > most) {
            return Err(misfit(&format!("has {len} items, which is now too many")));
        }
        if fixed_len.is_none() {
            len.encode(writer);
        }
        for _ in 0..len {
            let before = reader.remaining();
            padded(is_padded, writer, |writer| self.fit([from, to], reader, writer))?;
            if was_padded && reader.remaining() == before {
                reader.read_bool()?;
            }
        }
        (len..fixed_len.unwrap_or(0))
            .try_for_each(|_| padded(is_padded, writer, |writer| write_zero(to, writer, 0)))
    }

    fn fit_fields(
        &mut self,
        [from, to]: [At<'_>; 2],
        owner @ [old, new]: [&str; 2],
        parts @ [saved, fields]: [&Parts; 2],
        reader: &mut BitReader<'_>,
        writer: &mut BitWriter,
    ) -> Result<(), Stop> {
        let within = |stop, of: &str, name: &str| match stop {
            Stop::Misfit(why, None) if !of.is_empty() => {
                Stop::Misfit(why, Some(format!("{of}.{name}")))
            }
            stop => stop,
        };
        // What is being dropped is read by its own shape, and needs no matching.
        if std::ptr::eq(from.node, to.node) {
            return saved
                .iter()
                .try_for_each(|field| self.fit([from.part(field.1)?; 2], reader, writer));
        }
        let mut fitted = vec![None; fields.len()];
        for (name, field) in saved {
            let (field, mut bits) = (from.part(*field)?, BitWriter::new());
            let place = self.renames.place(owner, name, parts);
            let target = place.map_or(Ok(field), |place| to.part(fields[place].1))?;
            self.fit([field, target], reader, &mut bits).map_err(|stop| within(stop, old, name))?;
            match place {
                Some(place) if fitted[place].is_none() => fitted[place] = Some(bits),
                None if self.renames.is_retired(Some(owner), name) => {}
                _ => self.problems.add(&format!("the field `{old}.{name}`")),
            }
        }
        for ((name, field), bits) in fields.iter().zip(fitted) {
            match bits {
                Some(bits) => writer.append(&bits),
                None => write_zero(to.part(*field)?, writer, 0)
                    .map_err(|stop| within(stop, new, name))?,
            }
        }
        Ok(())
    }

    fn fit_flags(
        &mut self,
        parts @ [saved, flags]: [&Parts; 2],
        reader: &mut BitReader<'_>,
        writer: &mut BitWriter,
    ) -> Result<(), Stop> {
        const OWNER: [&str; 2] = ["flags"; 2];
        self.spend(saved.len())?;
        let (bits, mut fitted) = (reader.read_bits(flag_bits(saved))?, 0);
        for (name, _) in saved.iter().filter(|&&(_, flag)| flag != 0 && bits & flag == flag) {
            match self.renames.place(OWNER, name, parts) {
                Some(place) => fitted |= flags[place].1,
                None if self.renames.is_retired(Some(OWNER), name) => {}
                None => self.problems.add(&format!("the flag `flags.{name}`")),
            }
        }
        writer.write_bits(fitted, flag_bits(flags));
        Ok(())
    }
}
