//! Decides what a bot does: it delivers, races, digs for treasure, and sails with a crew, each in its turn.

use glam::Vec2;
use wakeline::{ActorId, NetId, Point, Random, Stick, input::Aim, math};

use crate::{
    actors::{
        TICK_RATE,
        boarding::landing,
        boat::Boat,
        captain::Purse,
        cargo::{Cargo, Flotsam},
        controls::Button,
        hand::{Crew, Hand},
        logbook::{Logbook, TreasureMap},
        prop::Prop,
        racer::Racer,
        shot::Ammo,
        tag::Tag,
        walker::Walker,
    },
    interact::{
        offers::{MOORING_RADIUS, freight_to_unload, moored_at, next_stop, open_race},
        safety::is_safe,
    },
    land::spot::{Spot, bearing},
    server::{
        bots::{
            deckhand, on_foot,
            pilot::{Destination, Pilot, stick_for},
            sight::{Act, Sight},
        },
        orders::Order,
        treasure::landfall,
    },
};

/// It thinks this often, as a person would, which also keeps its inputs few.
const TICKS_PER_THOUGHT: u64 = 15;
/// After a press or an order it waits this long for the result, before it gives another.
const TICKS_PER_REQUEST: u64 = 50;
/// It heeds the boats within this many metres.
pub(super) const LOOKOUT: f32 = 50.0;
/// Further from home than this it sails back empty, so that there is company near the start.
const TOUR_DISTANCE: f32 = 700.0;
/// How long it follows a map, stays on foot, and serves another bot, in seconds.
const HUNT_SECONDS: u64 = 200;
const ASHORE_SECONDS: u64 = 60;
const SERVICE_SECONDS: u64 = 200;
/// It leaves the other places in a race to people.
const MOST_RIVALS: usize = 4;
const BOLD_CHANCE: f32 = 0.25;
const ACQUAINTANCES: usize = 4;

/// What it does at one dock after another, before it loads cargo. It starts with one of the first two, so that a
/// young world has both races and crews.
const ERRANDS: [Errand; 7] = [
    Errand::Race,
    Errand::Invite,
    Errand::Race,
    Errand::Invite,
    Errand::BuyMap,
    Errand::Nothing,
    Errand::Nothing,
];

#[derive(Clone, Copy)]
enum Errand {
    Nothing,
    Race,
    BuyMap,
    Invite,
}

/// A bot's mind.
#[derive(Clone, Debug)]
pub struct Sailor {
    pilot: Pilot,
    random: Random,
    /// Where it first sailed.
    home: Option<Point>,
    /// Whether it fires on those who carry a chest.
    is_bold: bool,
    next_thought: u64,
    next_request: u64,
    next_errand: usize,
    /// How many deliveries it had made when it last ran an errand.
    errand_at: u32,
    /// The boats that it has met, from which it picks its crew.
    acquaintances: Vec<NetId>,
    /// When the last invitation that it took up would have ended.
    tried: Option<u64>,
    /// The spot that its map shows, and since when.
    hunt: Option<(Spot, u64)>,
    /// Since when it has been off its own helm.
    away_since: Option<u64>,
}

impl Sailor {
    /// One whose choices follow from `seed`.
    pub(crate) fn new(seed: u64) -> Self {
        let mut random = Random::new(seed);
        Self {
            pilot: Pilot::new(random.keyed(1)),
            home: None,
            is_bold: random.chance(BOLD_CHANCE),
            next_thought: 0,
            next_request: 0,
            next_errand: random.below(2) as usize,
            errand_at: 0,
            acquaintances: Vec::new(),
            tried: None,
            hunt: None,
            away_since: None,
            random,
        }
    }

    pub(super) fn is_due(&self, tick: u64) -> bool {
        tick >= self.next_thought
    }

    /// Notes that a thought is being had, and what it can see.
    pub(super) fn look(&mut self, sight: &Sight) {
        self.next_thought = sight.tick + TICKS_PER_THOUGHT + u64::from(self.random.below(4));
        let spot = sight.own::<Logbook>().and_then(|it| it.map).map(|map| map.spot);
        if self.hunt.map(|(spot, _)| spot) != spot {
            self.hunt = spot.map(|spot| (spot, sight.tick));
        }
        let is_away = sight.world.get::<Boat>(sight.me).is_none();
        self.away_since = is_away.then(|| self.away_since.unwrap_or(sight.tick));
        let kind = sight.world.tags::<Tag>(sight.me) & (Tag::BOT | Tag::PLAYER);
        let index = self.random.below(sight.boats.len() as u32) as usize;
        let met =
            sight.boats.get(index).filter(|&&it| it != sight.own && sight.world.has_any(it, kind));
        if let Some(met) = met.and_then(|&boat| sight.world.net_id(boat))
            && !self.acquaintances.contains(&met)
        {
            self.acquaintances.truncate(ACQUAINTANCES - 1);
            self.acquaintances.insert(0, met);
        }
    }

    /// Whether it is doing more than a plain delivery.
    pub(super) fn is_busy(&self, sight: &Sight) -> bool {
        self.treasure(sight).is_some()
            || sight.world.has_any(sight.own, Tag::HAND | Tag::RACING)
            || sight.own::<Crew>().is_some()
            || [sight.me, sight.own].into_iter().any(|actor| has_chest(sight, actor))
    }

    /// Call it after [`look`](Self::look).
    pub(super) fn think(&mut self, sight: &Sight) -> Act {
        let (world, me) = (sight.world, sight.me);
        let act = match (world.get::<Boat>(me), world.get::<Hand>(me), world.get::<Walker>(me)) {
            (Some(boat), ..) => self.sail(sight, boat),
            (_, Some(hand), _) => self.serve(sight, hand),
            (.., Some(walker)) => self.walk(sight, walker),
            _ => None,
        };
        self.paced(sight.tick, act.unwrap_or_default())
    }

    /// Leaves out a press or an order that comes before the last can have shown.
    pub(super) fn paced(&mut self, tick: u64, act: Act) -> Act {
        if tick < self.next_request {
            return Act { presses: None, order: None, ..act };
        } else if act.presses.is_some() || act.order.is_some() {
            self.next_request = tick + TICKS_PER_REQUEST;
        }
        act
    }

    fn treasure(&self, sight: &Sight) -> Option<Spot> {
        let (spot, since) = self.hunt?;
        (sight.tick < since + HUNT_SECONDS * TICK_RATE).then_some(spot)
    }

    fn has_been_away_for(&self, sight: &Sight, seconds: u64) -> bool {
        self.away_since.is_some_and(|since| sight.tick > since + seconds * TICK_RATE)
    }

    /// One of the server's stays with a person for as long as they like.
    fn serve(&mut self, sight: &Sight, hand: &Hand) -> Option<Act> {
        let ship = sight.world.parent(sight.me)?;
        let is_loyal =
            sight.world.has_any(sight.me, Tag::BOT) && !sight.world.has_any(ship, Tag::BOT);
        let is_needed = sight.world.get::<Cargo>(ship)?.0.iter().any(|it| it.is_freight());
        let seconds = if is_needed { 2 * SERVICE_SECONDS } else { SERVICE_SECONDS / 2 };
        if !is_loyal
            && !sight.world.has_any(ship, Tag::MOORED)
            && self.has_been_away_for(sight, seconds)
        {
            return Some(Act::order(Order::Leave));
        }
        deckhand::work(sight, hand)
    }

    fn walk(&mut self, sight: &Sight, walker: &Walker) -> Option<Act> {
        match self.treasure(sight) {
            _ if self.has_been_away_for(sight, ASHORE_SECONDS) => Some(Act::press(Button::RESCUE)),
            Some(spot)
                if !has_chest(sight, sight.me)
                    && !self.has_been_away_for(sight, ASHORE_SECONDS / 2) =>
            {
                Some(on_foot::dig_at(sight, walker, spot))
            }
            _ => on_foot::go_aboard(sight, walker),
        }
    }

    fn sail(&mut self, sight: &Sight, boat: &Boat) -> Option<Act> {
        if let Some(racer) = sight.own::<Racer>() {
            let mark = Destination { at: racer.mark, stops_within: None };
            return (!racer.is_held(sight.tick)).then(|| self.steer(sight, boat, mark));
        }
        let (chart, cargo) = (sight.chart(), sight.own::<Cargo>()?);
        let is_free = cargo.0.is_empty();
        if freight_to_unload(sight.world, sight.seed, sight.own).is_some() {
            let way = boat.velocity.dot(boat.forward());
            return Some(Act::steer(Stick::new(0.0, if way > 1.0 { -1.0 } else { 0.0 })));
        } else if let Some(spot) = self.treasure(sight).filter(|_| is_free) {
            return self.land_by(sight, boat, spot);
        } else if let Some(order) = self.answer(sight, is_free) {
            return Some(Act::order(order));
        }
        let home = *self.home.get_or_insert(boat.at);
        let is_far_out = is_free && home.distance(boat.at) > TOUR_DISTANCE;
        let stop = next_stop(chart.terrain(), if is_far_out { home } else { boat.at }, cargo);
        if is_free
            && moored_at(chart.terrain(), boat).is_some_and(|it| it.region() == stop.region())
        {
            return Some(self.errand(sight).map_or(Act::press(Button::LOAD), Act::order));
        }
        let mooring = Destination { at: stop.mooring(), stops_within: Some(0.7 * MOORING_RADIUS) };
        let prize = floating_chest(sight, boat).map(|at| Destination { at, stops_within: None });
        let act = self.steer(sight, boat, prize.unwrap_or(mooring));
        let aim = self.aim_at_a_chest(sight, boat);
        Some(Act { aim, holds: aim.map(|_| Button::LEFT_TRIGGER), ..act })
    }

    /// What it says to a race that is about to start, or to an invitation.
    fn answer(&mut self, sight: &Sight, is_free: bool) -> Option<Order> {
        let Sight { world, seed, tick, own, .. } = *sight;
        if sight.own::<Crew>().is_some() {
            return None;
        }
        if let Some((_, starts_at)) = open_race(world, seed, tick, own) {
            let rivals = || world.iter::<Racer>().filter(|(_, it)| it.starts_at == starts_at);
            let has_person = rivals().any(|(boat, _)| world.has_any(boat, Tag::PLAYER));
            let is_keen =
                is_free || (has_person && world.has_any(own, Tag::BOT) && !has_chest(sight, own));
            if is_keen && rivals().count() < MOST_RIVALS {
                return Some(Order::Race);
            }
        }
        let invitation = sight.own::<Logbook>()?.invitation.as_ref().filter(|_| is_free)?;
        // It tries each only once, so that one which fails does not hold it up.
        if tick >= self.next_request
            && self.tried.replace(invitation.ends_at) == Some(invitation.ends_at)
        {
            return Some(Order::Decline);
        }
        Some(Order::Accept)
    }

    /// It runs one errand after each delivery.
    fn errand(&mut self, sight: &Sight) -> Option<Order> {
        let purse = sight.own::<Purse>()?;
        if purse.deliveries == self.errand_at || sight.tick < self.next_request {
            return None;
        }
        self.errand_at = purse.deliveries;
        let errand = ERRANDS[self.next_errand % ERRANDS.len()];
        self.next_errand += 1;
        match errand {
            Errand::Invite if sight.own::<Crew>().is_some() => None,
            Errand::Nothing => None,
            Errand::Race => Some(Order::Race),
            Errand::BuyMap => (purse.coins >= TreasureMap::PRICE).then_some(Order::BuyMap),
            Errand::Invite => {
                let index = self.random.below(self.acquaintances.len() as u32) as usize;
                self.acquaintances.get(index).copied().map(Order::Invite)
            }
        }
    }

    fn land_by(&mut self, sight: &Sight, boat: &Boat, spot: Spot) -> Option<Act> {
        let chart = sight.chart();
        let at = landfall(&chart.terrain().island_at(spot.point)?, spot.point);
        if boat.at.distance(spot.point) > at.distance(spot.point) + 6.0 {
            Some(self.steer(sight, boat, Destination { at, stops_within: Some(6.0) }))
        } else if landing(&chart, boat).is_some() {
            Some(Act::press(Button::BOARD))
        } else {
            let rudder = stick_for(boat, bearing(boat.at, spot.point)).axes()[0];
            Some(Act::steer(Stick::new(rudder, 0.3)))
        }
    }

    fn steer(&mut self, sight: &Sight, boat: &Boat, to: Destination) -> Act {
        let traffic = Vec::from_iter(neighbours(sight, boat).map(|(_, other)| other));
        Act::steer(self.pilot.steer(&sight.chart(), sight.tick, boat, to, &traffic))
    }

    /// It leads its target, and misses as often as not.
    fn aim_at_a_chest(&mut self, sight: &Sight, boat: &Boat) -> Option<Aim> {
        let is_prey = |&(other, _): &(ActorId, &Boat)| {
            self.is_bold && has_chest(sight, other) && !is_safe(sight.world, sight.seed, other)
        };
        let (_, prey) = neighbours(sight, boat).find(is_prey)?;
        let seconds = boat.at.distance(prey.at) / Ammo::Ball.speed();
        let way = Vec2::from(prey.at - boat.at) + (prey.velocity - boat.velocity) * seconds;
        let yaw = math::atan2(way.y, way.x) + self.random.between(-0.12..0.12);
        Some(Aim::new(yaw, 0.1 * seconds - 0.03))
    }
}

fn has_chest(sight: &Sight, actor: ActorId) -> bool {
    sight.world.get::<Cargo>(actor).is_some_and(|cargo| cargo.chests() > 0)
}

fn neighbours<'a>(sight: &'a Sight, boat: &'a Boat) -> impl Iterator<Item = (ActorId, &'a Boat)> {
    let others = sight.boats.iter().filter(|&&other| other != sight.me);
    let others = others.filter_map(|&other| Some((other, sight.world.get::<Boat>(other)?)));
    others.filter(|(_, other)| other.at.distance(boat.at) < LOOKOUT)
}

/// A chest that floats nearby, in open water.
fn floating_chest(sight: &Sight, boat: &Boat) -> Option<Point> {
    let chests = sight.world.iter::<Flotsam>().filter(|(_, it)| it.contract.is_chest());
    let mut places = chests.filter_map(|(prop, _)| Some(sight.world.get::<Prop>(prop)?.at.point));
    let is_worth_it =
        |at: &Point| at.distance(boat.at) < 2.0 * LOOKOUT && sight.chart().sea_room(*at) > 8.0;
    places.find(is_worth_it).filter(|_| !has_chest(sight, sight.own))
}
