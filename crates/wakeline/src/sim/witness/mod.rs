//! Checks what players see and hear, which an exact confirmed world does not prove. It draws each client's frames, and
//! holds what the client gave its game against what the server did.

mod effects;
mod handles;
mod leaks;
mod messages;
mod picture;
mod rewinds;
#[cfg(test)]
mod tests;

use std::time::Duration;

use effects::{EffectCheck, Raised};
use handles::HandleCheck;
use leaks::Hidden;
use messages::MessageCheck;
use picture::PictureCheck;
use rewinds::RewindCheck;

use super::{audit::Audit, network::client_at, problem::Problem};
use crate::{
    client::{
        Client,
        notes::{ClientNote, FrameNote},
    },
    input::{Input, has_press},
    protocol::disconnect::Disconnect,
    rules::rulebook::Rulebook,
    server::{Server, notes::ServerNote, report::ServerEvent},
};

/// All that is being checked of one client.
#[derive(Default)]
struct Account {
    last_frame: Option<FrameNote>,
    effects: EffectCheck,
    handles: HandleCheck,
    down: MessageCheck,
    up: MessageCheck,
    picture: PictureCheck,
    rewinds: RewindCheck,
}

/// Lets a test of the checks falsify what a client reports.
#[cfg(test)]
type Tamper = fn(&mut Vec<ClientNote>);

#[derive(Default)]
pub(super) struct Witness {
    accounts: Vec<Account>,
    raised: Raised,
    hidden: Hidden,
    /// Whether every link has long been faultless, so that the server has no reason to doubt a client's lag.
    pub(super) is_calm: bool,
    /// Whether the players have let go, so that pictures come to rest.
    pub(super) is_quiet: bool,
    /// The first.
    problem: Option<Problem>,
    #[cfg(test)]
    pub(super) tamper: Option<Tamper>,
}

impl Witness {
    /// Call it just before a client's update at `at` by its own clock.
    pub(super) fn before_update<I: Input>(
        &mut self,
        index: usize,
        client: &Client<I>,
        at: Duration,
        input: &I,
    ) {
        if has_press(input) || client.has_seat_press() {
            self.account(index).rewinds.keep_picture(client, at);
        }
    }

    /// Call it once the update is done. `now` is the session's time.
    pub(super) fn after_update<I: Input>(
        &mut self,
        rules: &Rulebook<I>,
        (index, client): (usize, &mut Client<I>),
        now: Duration,
        audit: &mut Audit,
    ) {
        // A game may run without drawing, so some clients are left to their caller.
        if index % 4 != 3 && client.is_playing() {
            let drawn = client.view().tick();
            audit.views_predicted += u64::from(drawn > client.confirmed().tick());
        }
        #[allow(unused_mut, reason = "tests change them")]
        let mut notes = client.take_notes();
        #[cfg(test)]
        if let Some(tamper) = self.tamper {
            tamper(&mut notes);
        }
        self.account(index);
        let account = &mut self.accounts[index];
        let mut outcome = Ok(());
        for note in notes {
            outcome = outcome.and(account.take(
                rules,
                (&self.raised, &self.hidden),
                (index, client),
                note,
                now,
                audit,
            ));
        }
        account.effects.end_frame(client);
        if self.is_quiet && index % 4 != 3 {
            outcome = outcome.and(account.picture.check(rules, (index, client), now));
        }
        self.note(outcome);
        while let Some(warning) = client.poll_warning() {
            if !audit.warnings.contains(&warning) {
                audit.warnings.push(warning);
            }
        }
    }

    pub(super) fn after_tick<I: Input>(
        &mut self,
        server: &mut Server<I>,
        now: Duration,
        audit: &mut Audit,
    ) {
        let is_calm = self.is_calm;
        for note in server.take_notes() {
            let outcome = match note {
                ServerNote::Effect(effect) => {
                    self.raised.add(server, effect);
                    Ok(())
                }
                ServerNote::EffectsDropped => {
                    self.raised.excuse_frame(server);
                    Ok(())
                }
                ServerNote::Pressed { peer, number, moment } => {
                    let client = client_at(peer);
                    let outcome = self
                        .account(client)
                        .rewinds
                        .compare(server, number, moment, is_calm, audit);
                    outcome.map_err(|mismatch| Problem::RewindDiffers { client, mismatch })
                }
                ServerNote::Sent { peer, bytes } => {
                    self.account(client_at(peer)).down.send(now, &bytes);
                    Ok(())
                }
                ServerNote::Handled { peer, bytes } => {
                    let client = client_at(peer);
                    audit.messages_checked += 1;
                    astray(self.account(client).up.receive(&bytes), client, true)
                }
                ServerNote::Admitted { peer } => {
                    self.account(client_at(peer)).down.excuse(usize::MAX);
                    Ok(())
                }
                ServerNote::Closed { peer, undelivered } => {
                    self.account(client_at(peer)).down.excuse(undelivered);
                    Ok(())
                }
            };
            self.note(outcome);
        }
        self.raised.end_tick(server);
        self.hidden.end_tick(server);
        while let Some(event) = server.poll_event() {
            if let ServerEvent::Warning(warning) = event {
                audit.warnings.push(warning);
            }
        }
    }

    /// `running` gives the clients that still run frames.
    pub(super) fn judge<'a, I: Input>(
        &mut self,
        rules: &Rulebook<I>,
        running: impl Iterator<Item = (usize, &'a Client<I>)>,
        now: Duration,
    ) -> Result<(), Problem> {
        self.problem.take().map_or(Ok(()), Err)?;
        for (index, client) in running {
            let account = self.account(index);
            account.effects.judge(rules, index, client.confirmed().tick())?;
            astray(account.down.is_on_time(now), index, false)?;
            match client.ended() {
                None => {}
                Some(Disconnect::Left) => account.up.excuse(client.unacknowledged_messages()),
                // Being put out tells a client that it has not been listened to.
                Some(_) => continue,
            }
            astray(account.up.is_on_time(now), index, true)?;
        }
        Ok(())
    }

    fn account(&mut self, client: usize) -> &mut Account {
        if client >= self.accounts.len() {
            self.accounts.resize_with(client + 1, Account::default);
        }
        &mut self.accounts[client]
    }

    fn note(&mut self, outcome: Result<(), Problem>) {
        if self.problem.is_none() {
            self.problem = outcome.err();
        }
    }
}

impl Account {
    fn take<I: Input>(
        &mut self,
        rules: &Rulebook<I>,
        (raised, hidden): (&Raised, &Hidden),
        (index, client): (usize, &Client<I>),
        note: ClientNote,
        now: Duration,
        audit: &mut Audit,
    ) -> Result<(), Problem> {
        let changed = |tick| Problem::HandleChanged { client: index, tick };
        match note {
            ClientNote::Heard { occurrence, twins } => {
                self.effects.hear(rules, (index, client), occurrence, twins)?
            }
            ClientNote::WrittenOff(occurrence) => self.effects.write_off(occurrence),
            ClientNote::Moved { from, to } => self.effects.move_guess(from, to),
            ClientNote::Spawned { kind, cause, handle, batch } => {
                self.handles
                    .spawn(kind, cause, handle, batch)
                    .then_some(())
                    .ok_or(changed(cause.tick))?;
            }
            ClientNote::Renamed { provisional, real } => {
                audit.spawns_matched += 1;
                self.effects.rename(provisional, real);
            }
            ClientNote::Frame(frame) => {
                let leaked = |actor| Problem::Leaked { client: index, actor, tick: frame.tick };
                audit.hidden_checked +=
                    hidden.check(self.last_frame.as_ref(), &frame).map_err(leaked)?;
                let before = self.last_frame.replace(frame);
                if let (Some(before), Some(frame)) = (&before, &self.last_frame) {
                    audit.effects_checked += self.effects.expect(raised, before, frame);
                    handles::are_kept(before, frame).then_some(()).ok_or(changed(frame.tick))?;
                }
            }
            ClientNote::Pressed { number, at, seen } => self.rewinds.press(number, at, seen),
            ClientNote::Sent(bytes) => self.up.send(now, &bytes),
            ClientNote::Received(bytes) => {
                audit.messages_checked += 1;
                astray(self.down.receive(&bytes), index, false)?;
            }
        }
        Ok(())
    }
}

fn astray(is_right: bool, client: usize, is_upward: bool) -> Result<(), Problem> {
    if is_right { Ok(()) } else { Err(Problem::MessageAstray { client, is_upward }) }
}
