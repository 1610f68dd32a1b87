//! Gathers the values for one actor's coarse snapshot. A value that is too large for a frame goes in a parcel first,
//! and the snapshot then names that, with whatever has changed since.

use std::sync::Arc;

use super::Source;
use crate::{
    ids::KindId,
    input::Input,
    math::Area,
    protocol::{
        frame::coarse::Value,
        parcel::sender::{Delivery, Subject},
    },
    replication::{audience::Audience, codec::write_removal, kinds::Kind},
    wire::BitWriter,
    world::ActorId,
};

#[derive(Default)]
pub(super) struct Values {
    pub(super) list: Vec<(KindId, Value)>,
    /// A bit for each kind that was asked for, and that the list lacks or has only as it once was.
    pub(super) behind: u128,
    /// Of the whole values.
    pub(super) hash: u64,
}

/// Gathers the kinds that have a bit in `wanted`. A secret that the client is not `cleared` for goes as absent.
pub(super) fn gather<I: Input>(
    source: &mut Source<'_, I>,
    (actor, area): (ActorId, Option<Area>),
    wanted: u128,
    cleared: [bool; 2],
) -> Values {
    let (allowance, budget) = (source.allowance, source.broadcast.budget);
    let large_bytes = if source.world.is_globals(actor) {
        allowance.globals_bytes(budget)
    } else {
        allowance.large_bytes(budget)
    };
    let (mut values, rules) = (Values::default(), source.broadcast.rules.clone());
    for kind in rules.kinds.iter().filter(|kind| wanted >> kind.id.0 & 1 == 1) {
        let (value, hash) = if Audience::SECRET
            .iter()
            .zip(cleared)
            .any(|(&audience, is_cleared)| kind.audience == audience && !is_cleared)
        {
            let mut absent = BitWriter::new();
            write_removal(&mut absent);
            (Some(Value::Whole(Arc::new(absent))), 0)
        } else if let Some(encoding) =
            source.broadcast.tracked.encoding(source.world, actor, kind, area, large_bytes)
        {
            (Some(Value::Whole(encoding.bits)), encoding.hash)
        } else {
            let (value, is_current) = by_parcel(source, actor, kind, large_bytes);
            values.behind |= u128::from(!is_current) << kind.id.0;
            (value, source.world.tick())
        };
        values.hash = values.hash.rotate_left(17).wrapping_add(hash ^ kind.id.0 as u64);
        values.list.extend(value.map(|value| (kind.id, value)));
    }
    values
}

/// Whether a fresh frame can bring the globals. If not, parcels are bringing them.
pub(super) fn can_write_globals<I: Input>(source: &mut Source<'_, I>) -> bool {
    let globals = source.world.globals().expect("the world came from rules");
    source.broadcast.tracked.keep(globals);
    let values = gather(source, (globals, None), u128::MAX, [false; 2]);
    if values.behind == 0 {
        return true;
    }
    settle(source, globals, &values, false);
    let parcels = source.parcels.as_mut().expect("a value is behind, so it has a parcel");
    parcels.review(
        source.confirmed_tick,
        |subject| matches!(subject, Subject::Element(actor, _) if actor == globals),
    );
    false
}

/// Has newer parcels take the place of those that were outdated. If the values `are_written`, the client must keep
/// their parcels for this frame.
pub(super) fn settle<I: Input>(
    source: &mut Source<'_, I>,
    actor: ActorId,
    values: &Values,
    are_written: bool,
) {
    for (kind, value) in &values.list {
        if let (Value::Parcel(id, _), Some(parcels)) = (value, source.parcels.as_mut()) {
            if are_written {
                parcels.note_named(*id, source.world.tick());
            }
            if values.behind >> kind.0 & 1 == 1 {
                parcels.outdate(Subject::element(actor, *kind));
            }
        }
    }
}

/// Gives what has arrived of a large value, and says whether that is how it is now.
fn by_parcel<I: Input>(
    source: &mut Source<'_, I>,
    actor: ActorId,
    kind: &Kind,
    large_bytes: usize,
) -> (Option<Value>, bool) {
    let (subject, parcels) =
        (Subject::element(actor, kind.id), source.parcels.get_or_insert_default());
    let delivery = parcels.delivery(subject);
    let contents = source.broadcast.tracked.contents(source.world, actor, kind);
    match delivery {
        Delivery::OnItsWay => (None, false),
        Delivery::Arrived { id, hash, .. } if hash == contents.hash => {
            (Some(Value::Parcel(id, None)), true)
        }
        Delivery::Arrived { id, bytes: Some(bytes), .. } => {
            let change = kind
                .codec
                .change_since(&bytes, source.world, actor)
                .filter(|change| change.bit_len() <= large_bytes * 8);
            let is_current = change.is_some();
            (Some(Value::Parcel(id, change)), is_current)
        }
        Delivery::Absent | Delivery::Arrived { .. } => {
            parcels.send(subject, contents);
            (None, false)
        }
    }
}
