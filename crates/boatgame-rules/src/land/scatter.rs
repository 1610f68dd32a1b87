//! Decides where the second generator's islands stand. Each region draws a site anywhere within itself, more likely
//! along the ridges and on the heights of a noise, and of two sites that overlap only one is kept. So no grid shows.

use std::f32::consts::TAU;

use glam::Vec2;
use wakeline::{
    Point, Random,
    grid::{Cell, Space},
    math,
};

use crate::land::{
    forms::Form,
    noise::{noise_at, random_in, smoothstep},
};

pub(crate) const REGION_SIZE: f32 = 160.0;
pub(crate) const LONGEST_REACH: f32 = 290.0;
/// The least water between the reaches of two islands, in metres.
const GAP: f32 = 8.0;
/// The share of sites that are for a twin, and for that or a mainland. These are used wherever they are.
const TWIN_SHARE: f32 = 0.008;
const LARGE_SHARE: f32 = 0.014;
/// The chance of a site in the open sea, in a chain and in a cluster.
const CHANCES: [f32; 3] = [0.025, 1.0, 0.9];

/// Where an island may stand.
pub(crate) struct Site {
    pub(crate) centre: Point,
    pub(crate) reach: f32,
    pub(crate) form: Form,
    pub(crate) random: Random,
    region: Cell,
    /// The site is used if this is below the chance for its place.
    luck: f32,
    /// Of two that overlap, the higher is kept.
    rank: u64,
}

pub(crate) struct Scatter {
    random: Random,
    noise_seed: i32,
}

impl Scatter {
    pub(crate) fn new(seed: u64) -> Self {
        let mut random = Random::new(seed).keyed(u64::from_le_bytes(*b"terrain2"));
        Self { noise_seed: (random.bits() >> 40) as i32, random }
    }

    /// A region's site, whether or not it is kept. This is quick.
    pub(crate) fn site(&self, region: Cell) -> Site {
        let mut random = random_in(region, &self.random);
        let offset = [(); 2].map(|()| random.between(-0.49..0.49) * REGION_SIZE);
        let (form, reaches) = match random.fraction() {
            ..TWIN_SHARE => (Form::Twin, 265.0..LONGEST_REACH),
            ..LARGE_SHARE => (Form::Mainland, 230.0..LONGEST_REACH),
            ..0.1 => (Form::Atoll, 135.0..160.0),
            ..0.4 => (Form::Chain, 150.0..190.0),
            ..0.58 => (Form::Lump, 120.0..160.0),
            _ => (Form::Lump, 90.0..120.0),
        };
        Site {
            centre: Space::new(REGION_SIZE).centre(region) + offset,
            reach: random.between(reaches),
            form,
            region,
            luck: random.fraction(),
            rank: u64::from(form.is_large()) << 63 | random.bits() >> 1,
            random,
        }
    }

    /// A site is kept if each of its rivals is surely out, which is so if that has a rival that has none. This packs
    /// islands closely, and still looks only a few regions far.
    pub(crate) fn is_kept(&self, site: &Site) -> bool {
        let is_unrivalled = |site: &Site| self.rivals(site).next().is_none();
        let is_out = |site: &Site| self.rivals(site).any(|rival| is_unrivalled(&rival));
        self.is_used(site) && self.rivals(site).all(|rival| is_out(&rival))
    }

    /// The sites in use that overlap one, and outrank it.
    fn rivals(&self, site: &Site) -> impl Iterator<Item = Site> {
        let range = ((site.reach + LONGEST_REACH + GAP) / REGION_SIZE).ceil() as u32;
        let sites =
            Space::new(REGION_SIZE).neighbourhood(site.region, range).map(|it| self.site(it));
        sites.filter(|other| {
            (other.rank, other.region) > (site.rank, site.region)
                && other.centre.distance(site.centre) < site.reach + other.reach + GAP
                && self.is_used(other)
        })
    }

    /// The way along the chain that a site is in, so that its islets line up with their neighbours.
    pub(crate) fn axis(&self, site: &mut Site) -> Vec2 {
        let any = Vec2::from(math::direction(site.random.between(0.0..TAU)));
        let slope = Vec2::AXES.map(|way| self.ridges(site.centre + way * 200.0));
        let along = (Vec2::from(slope) - self.ridges(site.centre)).perp();
        along.normalize_or(any) * any.x.signum()
    }

    fn is_used(&self, site: &Site) -> bool {
        let [open_sea, chain, cluster] = CHANCES;
        let in_chain = || 1.0 - smoothstep(0.12, 0.22, self.ridges(site.centre).abs());
        let in_cluster = || smoothstep(0.3, 0.5, self.noise(2, 0.0005, site.centre));
        site.form.is_large()
            || site.luck < open_sea
            || site.luck < chain * in_chain()
            || site.luck < cluster * in_cluster()
    }

    /// Chains run along the lines where this is zero.
    fn ridges(&self, at: Point) -> f32 {
        self.noise(1, 0.0003, at)
    }

    fn noise(&self, layer: i32, frequency: f32, at: Point) -> f32 {
        noise_at(self.noise_seed, layer, frequency, 1, Vec2::new(at.x() as f32, at.y() as f32))
    }
}
