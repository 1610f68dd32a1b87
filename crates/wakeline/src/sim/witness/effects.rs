//! Checks that a client hears each effect in its view once, and not before it draws the actor at that tick. An effect
//! that prediction raised by mistake is heard too, and that is no fault.

use std::{
    collections::{BTreeMap, BTreeSet},
    mem,
};

use super::handles::{Act, act_of};
use crate::{
    client::{
        Client,
        notes::{FrameNote, Occurrence},
    },
    ids::{MessageId, NetId, PlayerId},
    input::Input,
    replication::{
        cause::{Maker, Origin},
        message::Effect,
    },
    rules::rulebook::Rulebook,
    server::Server,
    sim::problem::Problem,
    world::location::{Address, Realm},
};

/// The effects of the last seconds may still be waiting for their moment.
const UNDECIDED_SECONDS: u64 = 2;

/// What tells two effects of one actor apart, whatever their ticks and their numbers: type, origin and variants.
type Sort = (usize, Origin, Vec<&'static str>);

fn sort_of<I>(rules: &Rulebook<I>, message_type: MessageId, origin: Origin, bytes: &[u8]) -> Sort {
    (message_type.0, origin, rules.messages.variants(message_type, bytes))
}

fn name<I>(rules: &Rulebook<I>, message_type: usize) -> &'static str {
    rules.messages.get(MessageId(message_type)).map_or("", |known| known.rust_name)
}

struct RaisedEffect {
    tick: u64,
    actor: NetId,
    sort: Sort,
    scope: Address,
    is_secret: bool,
    giver: Option<PlayerId>,
    /// Whether it came of the step of an actor that is older than its frame.
    needs_actor: bool,
}

/// Every effect that the server has raised, in order.
#[derive(Default)]
pub(super) struct Raised {
    effects: Vec<RaisedEffect>,
    /// The newest actor that there was when the frame began.
    newest: Option<NetId>,
    overreaches: u64,
}

impl Raised {
    pub(super) fn add<I: Input>(&mut self, server: &Server<I>, effect: Effect) {
        let Effect { actor, maker: Maker { origin, giver, is_secret }, scope, message_type, bytes } =
            effect;
        self.effects.push(RaisedEffect {
            tick: server.world().tick(),
            actor,
            sort: sort_of(server.rules(), message_type, origin, &bytes),
            scope,
            is_secret,
            giver,
            needs_actor: origin == Origin::Step && Some(actor) <= self.newest,
        });
    }

    /// Lets clients miss the effects of the frame that has just ended.
    pub(super) fn excuse_frame<I: Input>(&mut self, server: &Server<I>) {
        let start = server.world().tick() - server.rules().timing.ticks_per_frame() as u64;
        self.effects.truncate(self.effects.partition_point(|effect| effect.tick <= start));
    }

    pub(super) fn end_tick<I: Input>(&mut self, server: &Server<I>) {
        let world = server.world();
        if world.tick().is_multiple_of(server.rules().timing.ticks_per_frame() as u64) {
            // A step that reads too far may go otherwise on a client, which then gets only its result.
            if mem::replace(&mut self.overreaches, server.stats().overreaches) != self.overreaches {
                self.excuse_frame(server);
            }
            self.newest =
                self.newest.max(world.actors().filter_map(|actor| world.net_id(actor)).max());
        }
    }
}

/// What makes two effects of one actor the very same: type, bytes, and the act or else the origin and the tick.
type Identity = (usize, Vec<u8>, Result<Act, (Origin, u64)>);

fn identity(Occurrence { message_type, bytes, cause, .. }: Occurrence) -> Identity {
    (message_type.0, bytes, act_of(cause).ok_or((cause.origin, cause.tick)))
}

#[derive(Default)]
struct Tally {
    tick: u64,
    heard: usize,
    /// The most of it that one run of prediction or one frame raised.
    twins: usize,
    /// How many guesses that were heard as something else have become this.
    moved_here: usize,
    is_written_off: bool,
}

#[derive(Default)]
struct OfActor {
    /// The ticks of those that the client must hear.
    expected: BTreeMap<Sort, Vec<u64>>,
    heard: BTreeMap<Sort, usize>,
    tallies: BTreeMap<Identity, Tally>,
}

#[derive(Default)]
pub(super) struct EffectCheck {
    actors: BTreeMap<NetId, OfActor>,
    /// The actors that the last view drew late.
    late: BTreeSet<NetId>,
}

impl EffectCheck {
    /// Notes the effects that a frame had in the client's view, and gives their number.
    pub(super) fn expect(&mut self, raised: &Raised, before: &FrameNote, frame: &FrameNote) -> u64 {
        let since = raised.effects.partition_point(|effect| effect.tick <= before.tick);
        let of_frame = raised.effects[since..]
            .iter()
            .take_while(|it| it.tick <= frame.tick && frame.is_replayed);
        let mut count = 0;
        for effect in of_frame {
            let index = before.actors.binary_search_by_key(&effect.actor, |it| it.0);
            let is_seated = index.is_ok_and(|index| before.actors[index].2);
            // Nothing is told of the frame in which an actor is lost from sight.
            let is_hidden = matches!(effect.scope.realm, Realm::Hidden(_));
            let is_lost = is_hidden && !frame.scopes.contains(&effect.scope);
            if before.scopes.contains(&effect.scope)
                && !is_lost
                && (is_seated || !effect.needs_actor)
                && (!effect.is_secret
                    || before.controlled.has(effect.actor) && frame.controlled.has(effect.actor))
            {
                let expected = &mut self.actors.entry(effect.actor).or_default().expected;
                let mut sort = effect.sort.clone();
                if effect.giver.is_some_and(|giver| Some(giver) != frame.player) {
                    sort.1 = Origin::Referee;
                }
                expected.entry(sort).or_default().push(effect.tick);
                count += 1;
            }
        }
        count
    }

    pub(super) fn hear<I: Input>(
        &mut self,
        rules: &Rulebook<I>,
        (index, client): (usize, &Client<I>),
        occurrence: Occurrence,
        twins: usize,
    ) -> Result<(), Problem> {
        let (actor, tick, effect) =
            (occurrence.actor, occurrence.cause.tick, name(rules, occurrence.message_type.0));
        let of_actor = self.actors.entry(actor).or_default();
        *of_actor
            .heard
            .entry(sort_of(
                rules,
                occurrence.message_type,
                occurrence.cause.origin,
                &occurrence.bytes,
            ))
            .or_default() += 1;
        let tally = of_actor.tallies.entry(identity(occurrence)).or_default();
        *tally = Tally { tick, heard: tally.heard + 1, twins: tally.twins.max(twins), ..*tally };
        let drawn = client.drawn_and_predicted().and_then(|[drawn, _]| drawn.resolve(actor));
        let is_late = client.is_view_current()
            && self.late.contains(&actor)
            && drawn.is_some_and(|drawn| client.is_drawn_late(drawn));
        if is_late
            && client.ended().is_none()
            && client.late_moment().is_some_and(|it| it.tick() < tick)
        {
            return Err(Problem::EffectEarly { client: index, effect, actor, tick });
        }
        Ok(())
    }

    pub(super) fn write_off(&mut self, occurrence: Occurrence) {
        self.actors
            .entry(occurrence.actor)
            .or_default()
            .tallies
            .entry(identity(occurrence))
            .or_default()
            .is_written_off = true;
    }

    /// A guess that moves leaves its place to a second, which is no repeat of it.
    pub(super) fn move_guess(&mut self, from: Occurrence, to: Occurrence) {
        let tallies = &mut self.actors.entry(from.actor).or_default().tallies;
        let (from, to) = (identity(from), identity(to));
        if from == to {
            return;
        }
        let left = tallies.entry(from).or_default();
        if left.moved_here > 0 {
            left.moved_here -= 1;
        } else {
            left.heard = left.heard.saturating_sub(1);
        }
        tallies.entry(to).or_default().moved_here += 1;
    }

    pub(super) fn rename(&mut self, provisional: NetId, real: NetId) {
        if let Some(of_actor) = self.actors.remove(&provisional) {
            self.actors.insert(real, of_actor);
        }
    }

    pub(super) fn end_frame<I: Input>(&mut self, client: &Client<I>) {
        if let (Some([drawn, _]), Some(_)) = (client.drawn_and_predicted(), client.late_moment()) {
            let late = drawn.actors().filter(|&actor| client.is_drawn_late(actor));
            self.late = late.filter_map(|actor| drawn.net_id(actor)).collect();
        }
    }

    pub(super) fn judge<I>(
        &self,
        rules: &Rulebook<I>,
        client: usize,
        confirmed_tick: u64,
    ) -> Result<(), Problem> {
        let decided =
            confirmed_tick.saturating_sub(UNDECIDED_SECONDS * u64::from(rules.timing.tick_rate()));
        for (&actor, OfActor { expected, heard, tallies }) in &self.actors {
            for (sort, ticks) in expected {
                let unheard = ticks.get(heard.get(sort).copied().unwrap_or(0));
                if let Some(&tick) = unheard.filter(|&&tick| tick <= decided) {
                    return Err(Problem::EffectLost {
                        client,
                        effect: name(rules, sort.0),
                        actor,
                        tick,
                    });
                }
            }
            let is_repeated = |tally: &Tally| tally.is_written_off && tally.heard > tally.twins;
            if let Some(((message_type, ..), &Tally { tick, .. })) =
                tallies.iter().find(|(_, it)| is_repeated(it))
            {
                return Err(Problem::EffectRepeated {
                    client,
                    effect: name(rules, *message_type),
                    actor,
                    tick,
                });
            }
        }
        Ok(())
    }
}
