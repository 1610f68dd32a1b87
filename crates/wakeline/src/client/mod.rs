//! A player's end: it sends inputs, follows the server exactly, and predicts the rest. A frame passes through
//! `connection`, `replica`, `predict` and `present`, in that order.

pub(crate) mod actor_event;
mod audited;
mod connection;
pub(crate) mod controlled;
mod inbox;
pub(crate) mod link;
pub(crate) mod messages;
pub(crate) mod notes;
mod predict;
pub(crate) mod present;
mod recording;
pub(crate) mod replica;
pub(crate) mod stats;
mod travel;
mod wiring;

use std::{fmt, sync::Arc, time::Duration};

use actor_event::ActorEvent;
use connection::Connection;
use inbox::Inbox;
use link::{LinkStatus, Loading};
use notes::ClientNote;
use predict::{Context, guesses::Guesses};
use present::{Presentation, view::View};
use replica::Replica;
use stats::ClientStats;
use wiring::{Listeners, TickObserver};

use crate::{
    flags::{FlagSet, to_bits},
    grid::Cell,
    ids::PlayerKey,
    input::{Input, LocalInputs},
    limits::{LimitError, MAX_GREETING_BYTES, MAX_NAME_BYTES},
    protocol::frame::traffic::Traffic,
    protocol::{disconnect::Disconnect, packet::handshake::Hello},
    replay::eyewitness::ViewRecorder,
    replication::{
        inspect::{Inspected, inspect},
        message::Redirect,
        mismatch::Mismatch,
    },
    rules::{Rules, messages::encode_within, mistakes::RulesError, rulebook::Rulebook},
    simulation::outbox::SendError,
    text::plain_text,
    warning::{Warning, Warnings},
    wire::{DecodeError, Wire},
    world::ActorId,
};

/// A game client with no sockets, clocks or threads.
///
/// For each drawn frame: [`receive`](Self::receive) what has arrived, [`update`](Self::update)
/// with the player's input, send all that [`transmit`](Self::transmit) gives, and draw the
/// [`view`](Self::view). Times are measured from any fixed moment.
pub struct Client<I> {
    rules: Arc<Rulebook<I>>,
    connection: Connection<I>,
    replica: Replica<I>,
    guesses: Guesses,
    presentation: Presentation<I>,
    inbox: Inbox,
    /// What the next update takes for the local seats.
    inputs: LocalInputs<I>,
    redirect: Option<Redirect>,
    recorder: Option<Box<dyn ViewRecorder>>,
    is_light: bool,
    stats: ClientStats,
    warnings: Warnings,
}

impl<I: Input> Client<I> {
    /// A client that will ask to join as `name`, cut to 32 bytes.
    pub fn new(rules: Rules<I>, name: &str) -> Result<Self, RulesError> {
        let rules = Rulebook::new(rules)?;
        let hello = Hello {
            fingerprint: rules.build.fingerprint().clone(),
            name: plain_text(name, MAX_NAME_BYTES),
            greeting: Vec::new(),
            key: None,
        };
        Ok(Self::greeting_with(rules, hello))
    }

    fn greeting_with(rules: Arc<Rulebook<I>>, hello: Hello) -> Self {
        Self {
            connection: Connection::new(hello, rules.timing, rules.local_seats),
            replica: Replica::new(rules.clone()),
            guesses: Guesses::default(),
            presentation: Presentation::new(rules.clone()),
            inbox: Inbox::default(),
            inputs: LocalInputs::default(),
            redirect: None,
            recorder: None,
            is_light: false,
            stats: ClientStats::default(),
            warnings: Warnings::default(),
            rules,
        }
    }

    /// Makes it a client for load tests: it sends inputs and acknowledges frames, but its world stays empty.
    #[must_use]
    pub fn light(self) -> Self {
        Self { is_light: true, ..self }
    }

    /// Has the client join with up to 4,352 bytes for [`Referee::greeting`](crate::Referee::greeting), such as
    /// a password, a signed ticket or a wish to spectate. Call it before the first [`update`](Self::update).
    pub fn set_greeting(&mut self, greeting: &impl Wire) -> Result<(), SendError> {
        self.connection.hello.greeting =
            encode_within(greeting, MAX_GREETING_BYTES, &mut self.warnings)?;
        Ok(())
    }

    /// Has the server know this player by a secret. With one, the client carries on from any new
    /// address, and a new client with the same key takes the player over. Call it before the first [`update`](Self::update).
    pub fn set_key(&mut self, key: PlayerKey) {
        self.connection.hello.key = Some(key);
    }

    /// Whether the server has been silent for 2 seconds. The client keeps trying for the server's
    /// [`grace`](crate::ServerConfig::grace), and its carrier may open a new connection meanwhile.
    pub fn is_reconnecting(&self) -> bool {
        self.connection.is_reconnecting()
    }

    /// Whether the first frame has arrived, and the connection has not ended since.
    pub fn is_playing(&self) -> bool {
        self.connection.is_playing()
    }

    /// Why the connection ended, if it has.
    pub fn ended(&self) -> Option<&Disconnect> {
        self.connection.ended()
    }

    /// Counts since the client was made.
    pub fn stats(&self) -> ClientStats {
        ClientStats {
            round_trip: self.connection.uplink.round_trip().unwrap_or_default(),
            ..self.stats
        }
    }

    /// The bits of [`ClientStats::traffic`] that each of the game's types has taken, with its name: the input, the
    /// tags, each element, sleep and each message. What belongs to no one type is left out, such as actors' ids, the
    /// framing of messages, the ground and parcels.
    ///
    /// ```
    /// # use wakeline::{Client, Rules, Stick};
    /// # let client = Client::new(Rules::<Stick>::new("empty", 1), "Ada")?;
    /// for (name, bits) in client.traffic_by_type() {
    ///     println!("{name}: {} bytes, {} of them in corrections", bits.total() / 8, bits.corrections / 8);
    /// }
    /// # Ok::<(), wakeline::RulesError>(())
    /// ```
    pub fn traffic_by_type(&self) -> Vec<(String, Traffic)> {
        self.replica.ledger.by_type(&self.rules, self.stats.traffic.inputs)
    }

    /// How the link is doing. The client measures it both ways, and the server sends no more than it carries.
    ///
    /// ```
    /// # use wakeline::{Client, Rules, Stick};
    /// # let client = Client::new(Rules::<Stick>::new("empty", 1), "Ada")?;
    /// let link = client.link();
    /// if let Some(loading) = link.loading {
    ///     println!("Loading: {:.0}%", 100.0 * loading.fraction());
    /// } else if link.coarse_actors > 0 {
    ///     println!("Your connection is slow, so what is far away moves less smoothly.");
    /// }
    /// # Ok::<(), wakeline::RulesError>(())
    /// ```
    pub fn link(&self) -> LinkStatus {
        let status = self.connection.status();
        let loading =
            status.loading.into_iter().chain(self.replica.standing().loading).reduce(Loading::plus);
        LinkStatus { coarse_actors: self.replica.loose().coarse_actors(), loading, ..status }
    }

    /// Takes a datagram that arrived at `now`. One that makes no sense is ignored.
    pub fn receive(&mut self, now: Duration, datagram: &[u8]) {
        self.receive_observed(now, datagram, &mut |_, _, _| {});
    }

    /// Says what the player in a further [local seat](Rules::local_seats) is doing, from 1 on, for the next
    /// [`update`](Self::update), which itself takes the input of seat 0. It holds until the next call, and its presses count once.
    pub fn set_seat_input(&mut self, seat: usize, mut input: I) -> Result<(), LimitError> {
        if !(1..self.rules.local_seats).contains(&seat) {
            return Err(LimitError::Seats);
        }
        input.absorb(self.inputs.seat_mut(seat));
        *self.inputs.seat_mut(seat) = input;
        Ok(())
    }

    /// Moves the clock on, and takes what the player is doing.
    pub fn update(&mut self, now: Duration, input: I) {
        self.inputs.first = input;
        let mut inputs = self.inputs.clone();
        self.inputs.end_tick();
        for seat in 0..self.rules.local_seats {
            inputs.seat_mut(seat).quantize();
            // The server does the same, so prediction must.
            self.rules.cleaner.clean(inputs.seat_mut(seat), |_| true);
        }
        self.inbox.pass_time(now.saturating_sub(self.connection.now()));
        // The player was looking at the view of the update before.
        self.connection.update(now, (inputs, self.presentation.moment()), &mut self.inbox.probe);
        if let Some(present) = self.connection.uplink.present()
            && self.is_playing()
        {
            let round_trip = self.connection.uplink.round_trip().unwrap_or_default();
            self.presentation.update(present, round_trip, &self.replica);
        }
        if let Some(moment) = self.presentation.moment() {
            let tick = if self.ended().is_some() { u64::MAX } else { moment.tick() };
            self.inbox.reach(tick, |actor| self.replica.late_since(actor));
        }
        self.fetch_messages();
        self.end_if_sent_on();
    }

    /// Shows the player's own input this much later, and so guesses that much less of what others do, which makes
    /// corrections fewer and smaller. It is never more than the round trip. The default is none. It may be changed at
    /// any time, and the picture then runs 10% slow or fast until it has caught up.
    pub fn set_input_delay(&mut self, delay: Duration) {
        self.presentation.set_input_delay(delay);
    }

    /// The next datagram to send after an [`update`](Self::update). Call it until it gives none.
    pub fn transmit(&mut self) -> Option<&[u8]> {
        let datagram = self.connection.transmit(self.stats.desyncs)?;
        self.stats.datagrams_up += 1;
        self.stats.bytes_up += datagram.len() as u64;
        Some(datagram)
    }

    /// The world to draw, as of the last [`update`](Self::update).
    pub fn view(&mut self) -> View<'_> {
        let Self { connection, replica, guesses, inbox, .. } = self;
        let context = Context { replica, timeline: &connection.uplink, guesses, inbox };
        self.presentation.draw(connection.now(), context, &mut self.stats)
    }

    /// The world as the server last had it, [bit for bit](Self::is_exact): neither predicted nor smoothed, and with no local tags.
    pub fn confirmed(&self) -> View<'_> {
        View::new(
            self.replica.world(),
            self.replica.tick(),
            &self.replica,
            self.rules.locator.space(),
        )
    }

    /// Whether an actor's [confirmed](Self::confirmed) state is the server's. One in a crowd that is over
    /// the [budget](crate::ServerConfig::bytes_per_second) is as its last snapshot had it, unless this client controls it.
    /// So is one that the [link](Self::link) has no room for.
    /// After a [restart](ClientStats::restarts), one is as it was before until the baseline has it.
    pub fn is_exact(&self, actor: ActorId) -> bool {
        !self.replica.loose().is_frozen(actor)
    }

    /// Sets an actor's local tags in this client's views, for as long as it stays in view.
    /// Tags that replicate, and the mark of the controlled actor, cannot be set.
    pub fn set_local_tags(&mut self, actor: ActorId, tags: impl FlagSet) {
        self.presentation.set_local_tags(actor, to_bits(&tags));
    }

    /// Takes the oldest news of an actor that came into the [`view`](Self::view) or went from it. The last 65,536 are kept.
    pub fn poll_actor_event(&mut self) -> Option<ActorEvent> {
        self.presentation.take_event()
    }

    /// The cells of the grid that the client watches, in any layer or instance.
    pub fn cells(&self) -> impl Iterator<Item = Cell> {
        self.replica.cells()
    }

    /// Whether the server would make this client's [edits](Self::edit).
    pub fn is_admin(&self) -> bool {
        self.replica.standing().is_admin
    }

    /// An actor's confirmed elements, taken apart by their schemas.
    pub fn inspect(&self, actor: ActorId) -> Vec<Inspected> {
        inspect(&self.rules.kinds, self.replica.world(), actor)
    }

    /// Takes the oldest report of what a desync had got wrong. The last 64 are kept.
    pub fn poll_mismatch(&mut self) -> Option<Mismatch> {
        self.replica.take_mismatch()
    }

    /// Takes the oldest warning about how the game uses this client.
    pub fn poll_warning(&mut self) -> Option<Warning> {
        self.warnings.take()
    }

    pub(crate) fn is_light(&self) -> bool {
        self.is_light
    }

    pub(crate) fn receive_observed(
        &mut self,
        now: Duration,
        datagram: &[u8],
        observer: TickObserver<'_>,
    ) {
        if self.ended().is_some() {
            return;
        }
        let Ok(received) = self.connection.receive(now, datagram) else { return };
        self.stats.datagrams_down += 1;
        self.stats.bytes_down += datagram.len() as u64;
        self.stats.traffic.messages += received.message_bits;
        self.stats.traffic.parcels += received.parcel_bits;
        if self.ended().is_none() && self.apply_frames(observer).is_err() {
            self.connection.end(Disconnect::Unreadable);
        }
        self.fetch_messages();
    }

    /// Applies the frames that are whole.
    fn apply_frames(&mut self, observer: TickObserver<'_>) -> Result<(), DecodeError> {
        let Self {
            rules, connection, replica, guesses, presentation, inbox, stats, recorder, ..
        } = self;
        while let Some(piece) = connection.take_piece()? {
            if !self.is_light {
                replica.receive_piece(&piece)?;
            }
        }
        while let Some(frame) = connection.take_frame() {
            if self.is_light {
                continue;
            }
            let uplink = &mut connection.uplink;
            let mut listeners =
                Listeners { rules, uplink, guesses, presentation, inbox, recorder, observer };
            let is_replayed = replica.apply(&frame, stats, &mut listeners)?;
            if let Some(recorder) = recorder {
                recording::end_frame(&mut **recorder, replica, &connection.hello.name);
            }
            inbox.probe.note(|| ClientNote::Frame(replica.note(is_replayed)));
            let press_by = |tick| uplink.press_applied_by(tick);
            let wrong =
                guesses.end_frame(rules, replica, uplink.first_unsettled_press(), press_by, inbox);
            presentation.end_frame(replica, wrong);
            let is_pending = |actor| guesses.actors.is_pending(actor);
            uplink.confirm_commands(replica.standing().commands, replica.tick(), is_pending);
        }
        if self.is_light {
            connection.uplink.forget_commands();
        }

        Ok(())
    }
}

impl<I> Client<I> {
    /// Ends the connection, and gives the datagram that tells the server so. That also carries up to 448 bytes of the
    /// messages that are still [unacknowledged](Self::unacknowledged_messages).
    pub fn leave(&mut self) -> Vec<u8> {
        self.connection.leave()
    }
}

impl<I> fmt::Debug for Client<I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client")
            .field("name", &self.connection.hello.name)
            .field("ended", &self.connection.ended())
            .finish_non_exhaustive()
    }
}
