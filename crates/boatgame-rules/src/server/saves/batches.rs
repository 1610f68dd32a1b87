//! Restores a saved world as it starts, then seals a batch of its changes every second and acts on those that have
//! reached the disk.

use std::{collections::BTreeMap, sync::Arc};

use wakeline::Referee;

use crate::{
    actors::{TICK_RATE, boarding::Berth, controls::Controls},
    server::{
        notices,
        payment::{self, PendingPayments},
        saves::{
            archive::Archive,
            boats::{self, RecordKey},
            records::{FlotsamRecord, Records},
        },
    },
};

/// Brings back the land and the flotsam. Boats come back as their players join.
pub(crate) fn restore_world(world: &mut Referee<Controls>) {
    let Records { land, flotsam, .. } = world.resource_mut::<Archive>().start();
    for (cell, land) in land {
        world
            .load_chunk(cell, Arc::unwrap_or_clone(land))
            .expect("a chunk of land is far under the limit");
    }
    for record in flotsam.unwrap_or_default() {
        record.restore(world);
    }
}

pub(crate) fn end_tick(world: &mut Referee<Controls>) {
    pay_saved_deliveries(world);
    // A warning from before the first tick is told to each player as they join.
    if let Some(text) = world.resource::<Archive>().queue().take_announcement()
        && world.tick() > 1
    {
        notices::announce(world, &text);
    }
    if world.resource::<Archive>().is_batch_due() || world.tick().is_multiple_of(TICK_RATE) {
        world.with_resource(seal);
    }
}

/// A server that stops has every player leave and runs no more ticks, so the last to leave seals a batch.
pub(crate) fn seal_if_last_player(world: &mut Referee<Controls>) {
    if world.players().len() == 1 {
        world.with_resource(seal);
    }
}

fn pay_saved_deliveries(world: &mut Referee<Controls>) {
    let archive = world.resource_mut::<Archive>();
    let last_saved = archive.queue().last_saved();
    archive.forget_payments_up_to(last_saved);
    let saved = world.iter::<PendingPayments>().filter(|(_, pending)| pending.batch <= last_saved);
    for boat in Vec::from_iter(saved.map(|(boat, _)| boat)) {
        for paid in world.remove::<PendingPayments>(boat).unwrap_or_default().all {
            payment::pay(world, boat, &paid);
        }
    }
}

fn seal(world: &mut Referee<Controls>, archive: &mut Archive) {
    if archive.is_saved() {
        record_world(world, archive);
    }
    archive.seal();
}

fn record_world(world: &mut Referee<Controls>, archive: &mut Archive) {
    let ashore: BTreeMap<_, _> =
        world.iter::<Berth>().map(|(walker, Berth(boat))| (*boat, walker)).collect();
    for (boat, &RecordKey(token)) in world.iter() {
        let walker = world.net_id(boat).and_then(|boat| ashore.get(&boat).copied());
        archive.record_player(token, boats::record_of(world, boat, walker));
    }
    for cell in world.take_edited_chunks() {
        if let Some(land) = world.ground().share(cell) {
            archive.record_land(cell, land);
        }
    }
    archive.record_flotsam(FlotsamRecord::all(world));
}
