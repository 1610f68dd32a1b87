//! Ends a trial, and says whether it passed.

use std::time::Duration;

use super::{Problem, Session};
use crate::{
    client::{Client, link::LinkStatus},
    input::Input,
    protocol::disconnect::Disconnect,
};

/// How long nobody touches anything as a trial ends, and how much longer a baseline may take.
const QUIET: Duration = Duration::from_secs(2);
const LONGEST_BASELINE: Duration = Duration::from_secs(30);

/// What differs in the confirmed world comes first, because it explains the rest.
pub(super) fn conclude<I: Input>(session: &mut Session<I>) -> Result<(), Problem> {
    let unfinished = fall_quiet(session);
    judge_state(session)?;
    judge_liveness(session, unfinished)?;
    judge_witness(session)
}

/// Lets go of everything until each client has its whole view and has had a checksum of it. Gives a client
/// that has not.
fn fall_quiet<I: Input>(session: &mut Session<I>) -> Option<usize> {
    let checksums = Client::whole_checksums;
    let (before, deadline) =
        (Vec::from_iter(session.clients().map(checksums)), session.now() + LONGEST_BASELINE);
    let is_partial = |link: LinkStatus| link.coarse_actors > 0 || link.loading.is_some();
    session.witness().is_quiet = true;
    loop {
        session.run(QUIET, |_, _| I::default());
        let unfinished = session.machines.iter().zip(&before).position(|(machine, &before)| {
            machine.client.is_playing()
                && machine.frozen_until <= session.now()
                && (checksums(&machine.client) == before || is_partial(machine.client.link()))
        });
        if unfinished.is_none() || session.now() > deadline {
            return unfinished;
        }
    }
}

fn judge_liveness<I: Input>(
    session: &Session<I>,
    unfinished: Option<usize>,
) -> Result<(), Problem> {
    let (audit, world, kinds) =
        (session.audit(), session.server().world(), &session.server.rules().kinds);
    if audit.states_compared == 0 {
        Err(Problem::NobodyPlayed)
    } else if audit.actors_compared == 0
        && world.actors().any(|actor| !kinds.is_server_only(world, actor))
    {
        Err(Problem::NothingCompared)
    } else if audit.views_predicted == 0 {
        Err(Problem::NothingPredicted)
    } else {
        unfinished.map_or(Ok(()), |client| Err(Problem::BaselineUnfinished { client }))
    }
}

fn judge_witness<I: Input>(session: &mut Session<I>) -> Result<(), Problem> {
    let now = session.now();
    let running = session.machines.iter().enumerate().filter(|(_, it)| it.frozen_until <= now);
    let witness = session.witness.as_mut().expect("a trial's session has one");
    witness.judge(session.server.rules(), running.map(|(index, it)| (index, &it.client)), now)
}

fn judge_state<I: Input>(session: &Session<I>) -> Result<(), Problem> {
    if let Some((tick, mismatch)) = session.audit().first_mismatch.clone() {
        return Err(Problem::Diverged { tick, mismatch });
    }
    let (world, mut clients) = (session.server().world(), 0);
    for (client, machine) in session.machines.iter().enumerate() {
        let stats = machine.client.stats();
        let is_behind = machine.client.confirmed().tick()
            + u64::from(session.server.rules().timing.tick_rate())
            < world.tick();
        match machine.client.ended() {
            _ if stats.desyncs > 0 => return Err(Problem::Desynced { client }),
            Some(
                Disconnect::Left
                | Disconnect::TimedOut
                | Disconnect::Replaced
                | Disconnect::Kicked(_)
                | Disconnect::Refused(_),
            ) => {}
            Some(reason) => return Err(Problem::Dropped { client, reason: reason.clone() }),
            None if machine.frozen_until > session.now() => {}
            None if is_behind || !machine.client.is_playing() => {
                return Err(Problem::Behind { client });
            }
            None => clients += 1,
        }
    }
    let players = world.players().len();
    if players == clients { Ok(()) } else { Err(Problem::Miscounted { players, clients }) }
}
