//! Stores the ground's chunks with their type erased. Worlds share a chunk until one of them edits it, so copying a
//! world, as every rewind does, copies no ground.

use std::{
    any::{Any, TypeId},
    sync::{Arc, OnceLock},
};

use miniz_oxide::{deflate::compress_to_vec, inflate::decompress_to_vec_with_limit};
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::ground::{EditError, Ground, Site};
use crate::{
    grid::{Cell, Space},
    math::Point,
    wire::{self, DecodeError, Wire},
};

const MAX_CHUNK_BYTES: usize = 1 << 20;
const MAX_GROUND_BYTES: usize = 1 << 30;
const MAX_EDIT_BYTES: usize = 1024;
const MAX_CHUNKS_PER_EDIT: u64 = 64;
const MAX_EDITS_PER_TICK: usize = 4096;
/// Deflate's usual one.
const COMPRESSION_LEVEL: u8 = 6;
const USUAL_COMPRESSION: usize = 3;

type Erased = Arc<dyn Any + Send + Sync>;

/// An edit that waits for the end of the tick.
pub(crate) struct Edit {
    at: Point,
    radius: f32,
    pub(crate) bytes: Vec<u8>,
}

/// How a game's ground is divided, and what can be done to a chunk of it.
pub(crate) struct Layout {
    pub(crate) space: Space,
    reach: f32,
    type_id: TypeId,
    apply: fn(Option<&Erased>, &[u8], &Site) -> Option<Erased>,
    encode: fn(&Erased) -> Vec<u8>,
    decode: fn(&[u8]) -> Result<Erased, DecodeError>,
}

impl Layout {
    pub(crate) fn of<G: Ground>(space: Space, reach: f32) -> Self {
        Self {
            space,
            reach,
            type_id: TypeId::of::<G>(),
            apply: |before, edit, site| {
                let mut chunk: G =
                    before.and_then(|it| it.downcast_ref()).cloned().unwrap_or_default();
                let edit = <G::Edit as Wire>::decode(&mut wire::BitReader::new(edit)).ok()?;
                if !chunk.apply(&edit, site) {
                    return None;
                }
                chunk.quantize();
                Some(Arc::new(chunk))
            },
            encode: |chunk| chunk.downcast_ref::<G>().map(wire::to_bytes).unwrap_or_default(),
            decode: |bytes| Ok(Arc::new(wire::from_bytes::<G>(bytes)?)),
        }
    }

    pub(super) fn is_of<G: Ground>(&self) -> bool {
        self.type_id == TypeId::of::<G>()
    }

    /// Whether an actor at `anchor` may read a chunk for free.
    #[inline]
    pub(crate) fn reaches(&self, anchor: Point, cell: Cell) -> bool {
        let offset = self.space.offset(anchor, self.space.centre(cell));
        offset.iter().all(|axis| axis.abs() <= self.reach + self.space.cell_size() / 2.0)
    }

    pub(super) fn plan(
        &self,
        at: Point,
        radius: f32,
        bytes: Vec<u8>,
        planned: &mut Vec<Edit>,
    ) -> Result<(), EditError> {
        if bytes.len() > MAX_EDIT_BYTES
            || self.space.cells_near(at, radius).total() > MAX_CHUNKS_PER_EDIT
        {
            return Err(EditError::TooLarge);
        }
        if planned.len() >= MAX_EDITS_PER_TICK {
            return Err(EditError::TooMany);
        }
        planned.push(Edit { at, radius, bytes });
        Ok(())
    }
}

/// One state of one chunk. What is worked out from it is kept, whoever asks.
pub(crate) struct Chunk {
    pub(super) value: Erased,
    encoded_len: usize,
    hash: u64,
    packed: OnceLock<Arc<[u8]>>,
}

#[derive(Clone, Default)]
struct ByCell {
    chunks: FxHashMap<Cell, Arc<Chunk>>,
    encoded_len: usize,
}

#[derive(Clone, Default)]
pub(crate) struct Chunks(Option<(Arc<Layout>, Arc<ByCell>)>);

impl Chunks {
    pub(crate) fn new(layout: Option<Arc<Layout>>) -> Self {
        Self(layout.map(|layout| (layout, Arc::default())))
    }

    pub(crate) fn layout(&self) -> Option<&Layout> {
        self.0.as_ref().map(|(layout, _)| &**layout)
    }

    pub(crate) fn len(&self) -> usize {
        self.0.as_ref().map_or(0, |(_, all)| all.chunks.len())
    }

    /// The size of all the chunks, before compression.
    pub(crate) fn encoded_len(&self) -> usize {
        self.0.as_ref().map_or(0, |(_, all)| all.encoded_len)
    }

    #[inline]
    pub(crate) fn get(&self, cell: Cell) -> Option<&Chunk> {
        self.0.as_ref()?.1.chunks.get(&cell).map(|chunk| &**chunk)
    }

    /// In an order that differs between machines.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (Cell, &Chunk)> {
        self.0.iter().flat_map(|(_, all)| all.chunks.iter()).map(|(&cell, chunk)| (cell, &**chunk))
    }

    /// Makes an edit. `changed` hears of each chunk that it changes, and whether that was untouched.
    pub(crate) fn apply(&mut self, edit: &Edit, seed: u64, mut changed: impl FnMut(Cell, bool)) {
        let Some(layout) = self.layout() else { return };
        for cell in layout.space.cells_near(edit.at, edit.radius) {
            let is_first = self.get(cell).is_none();
            let has_room = !is_first || self.encoded_len() < MAX_GROUND_BYTES;
            if has_room && self.apply_to(cell, &edit.bytes, seed) {
                changed(cell, is_first);
            }
        }
    }

    pub(crate) fn apply_to(&mut self, cell: Cell, edit: &[u8], seed: u64) -> bool {
        let edited = self.layout().and_then(|layout| {
            let site = Site { cell, corner: layout.space.corner(cell), seed };
            (layout.apply)(self.get(cell).map(|chunk| &chunk.value), edit, &site)
        });
        let Some(value) = edited else { return false };
        self.set(cell, value)
    }

    pub(crate) fn retain(&mut self, mut keep: impl FnMut(Cell) -> bool) {
        if let Some(all) = self.0.as_mut().map(|(_, all)| Arc::make_mut(all)) {
            all.chunks.retain(|&cell, _| keep(cell));
            all.encoded_len = all.chunks.values().map(|chunk| chunk.encoded_len).sum();
        }
    }

    /// A checksum adds these up. Untouched ground adds nothing.
    pub(crate) fn hash(&self, cell: Cell) -> u64 {
        self.get(cell).map_or(0, |chunk| chunk.hash)
    }

    pub(crate) fn hash_all(&self) -> u64 {
        self.iter().map(|(_, chunk)| chunk.hash).fold(0, u64::wrapping_add)
    }

    /// About how large a chunk is when compressed, without compressing it.
    pub(crate) fn estimate_packed_len(&self, cell: Cell) -> usize {
        self.get(cell).map_or(0, |chunk| {
            chunk.packed.get().map_or(chunk.encoded_len / USUAL_COMPRESSION, |packed| packed.len())
        })
    }

    /// A chunk's state, compressed.
    pub(crate) fn packed(&self, cell: Cell) -> Option<&Arc<[u8]>> {
        let (layout, chunk) = self.layout().zip(self.get(cell))?;
        Some(chunk.packed.get_or_init(|| {
            compress_to_vec(&(layout.encode)(&chunk.value), COMPRESSION_LEVEL).into()
        }))
    }

    /// Compresses the chunks that are compressed in `other`, so that the two give the same estimates.
    pub(crate) fn pack_like(&self, other: &Self) {
        for (cell, _) in other.iter().filter(|(_, chunk)| chunk.packed.get().is_some()) {
            self.packed(cell);
        }
    }

    pub(crate) fn unpack(&mut self, cell: Cell, packed: &[u8]) -> Result<(), DecodeError> {
        let bytes =
            decompress_to_vec_with_limit(packed, MAX_CHUNK_BYTES).or(Err(DecodeError::Invalid))?;
        self.set_encoded(cell, Some(&bytes))
    }

    pub(crate) fn encoded(&self, cell: Cell) -> Option<Vec<u8>> {
        Some((self.layout()?.encode)(&self.get(cell)?.value))
    }

    /// With none, the chunk is untouched again.
    pub(crate) fn set_encoded(
        &mut self,
        cell: Cell,
        bytes: Option<&[u8]>,
    ) -> Result<(), DecodeError> {
        let Some(bytes) = bytes else {
            self.retain(|other| other != cell);
            return Ok(());
        };
        let value = (self.layout().ok_or(DecodeError::Invalid)?.decode)(bytes)?;
        if self.set(cell, value) { Ok(()) } else { Err(DecodeError::Invalid) }
    }

    /// Refuses a chunk that is too large to send.
    pub(crate) fn set(&mut self, cell: Cell, value: Erased) -> bool {
        let Some((layout, all)) = &mut self.0 else { return false };
        let bytes = (layout.encode)(&value);
        let place = u64::from(cell.x as u32) << 32 | u64::from(cell.y as u32);
        if bytes.len() > MAX_CHUNK_BYTES {
            return false;
        }
        let all = Arc::make_mut(all);
        let hash = xxh3_64_with_seed(&bytes, place);
        let chunk = Chunk { value, encoded_len: bytes.len(), hash, packed: OnceLock::new() };
        all.encoded_len += bytes.len();
        if let Some(old) = all.chunks.insert(cell, chunk.into()) {
            all.encoded_len -= old.encoded_len;
        }
        true
    }
}

#[test]
fn once_the_ground_is_full_only_touched_chunks_change() {
    #[derive(Wire, Clone, Default)]
    struct Count(u8);

    impl Ground for Count {
        type Edit = u8;

        fn apply(&mut self, more: &u8, _: &Site) -> bool {
            self.0 += more;
            true
        }
    }

    let mut chunks = Chunks::new(Some(Layout::of::<Count>(Space::new(8.0), 1.0).into()));
    let edit = |x| Edit { at: Point::new(x, 4.0), radius: 1.0, bytes: vec![1] };
    let mut changed = Vec::new();
    chunks.apply(&edit(4.0), 0, |_, _| {});
    Arc::make_mut(&mut chunks.0.as_mut().unwrap().1).encoded_len = MAX_GROUND_BYTES;
    for x in [4.0, 12.0] {
        chunks.apply(&edit(x), 0, |cell, _| changed.push(cell.x));
    }
    assert_eq!(changed, [0]);
}
