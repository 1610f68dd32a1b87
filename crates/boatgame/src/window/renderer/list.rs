//! Collects the meshes to draw in one frame, so that the code that builds a scene needs no access to the GPU.

use std::{ops::Range, sync::Arc};

use bytemuck::{Pod, Zeroable};
use glam::{Affine3A, Mat4, Vec3};

use crate::window::{
    daylight::Daylight,
    mesh::{Colour, Mesh},
    settings::Quality,
    swell::Swell,
};

/// Any more in one frame are left out.
pub(super) const MAX_INSTANCES: usize = 16 * 1024;

/// As `Frame` in the shader.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Frame {
    clip_from_world: [f32; 16],
    world_from_clip: [f32; 16],
    eye: [f32; 3],
    time: f32,
    wave_offset: [f32; 2],
    night: f32,
    padding: f32,
    light: [f32; 4],
    haze: [f32; 4],
    zenith: [f32; 4],
    storms: [[f32; 4]; 2],
}

impl Frame {
    pub fn new(clip_from_world: Mat4, eye: Vec3, swell: Swell, daylight: Daylight) -> Self {
        let world_from_clip = clip_from_world.inverse().to_cols_array();
        Self {
            clip_from_world: clip_from_world.to_cols_array(),
            world_from_clip,
            eye: eye.into(),
            time: swell.time,
            wave_offset: swell.offset.into(),
            night: daylight.night,
            padding: 0.0,
            light: daylight.light.extend(0.0).into(),
            haze: daylight.haze.extend(0.0).into(),
            zenith: daylight.zenith.extend(0.0).into(),
            storms: swell.storms.for_shader(),
        }
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Instance {
    transform: [f32; 12],
    tint: Colour,
    /// Whether it floats, and whether it glows, each as 0 or 1.
    nature: [f32; 2],
}

#[derive(Clone, Copy, PartialEq)]
enum Sort {
    Solid,
    Afloat,
    Translucent,
    Glowing,
}

pub(super) struct Batch {
    pub mesh: Arc<Mesh>,
    pub instances: Range<u32>,
    pub is_translucent: bool,
}

/// One frame's meshes, in the order in which they are drawn.
pub struct Scene {
    pub(super) frame: Frame,
    pub(super) quality: Quality,
    pub(super) instances: Vec<Instance>,
    pub(super) batches: Vec<Batch>,
}

impl Scene {
    pub fn new(frame: Frame, quality: Quality) -> Self {
        Self { frame, quality, instances: Vec::new(), batches: Vec::new() }
    }

    pub fn draw(&mut self, mesh: &Arc<Mesh>, copies: impl IntoIterator<Item = (Affine3A, Colour)>) {
        self.add(mesh, copies, Sort::Solid);
    }

    /// The water reaches up these as far as the swell does. On the land it keeps its level.
    pub fn draw_afloat(
        &mut self,
        mesh: &Arc<Mesh>,
        copies: impl IntoIterator<Item = (Affine3A, Colour)>,
    ) {
        self.add(mesh, copies, Sort::Afloat);
    }

    /// These have no shading, and hide nothing.
    pub fn draw_translucent(
        &mut self,
        mesh: &Arc<Mesh>,
        copies: impl IntoIterator<Item = (Affine3A, Colour)>,
    ) {
        self.add(mesh, copies, Sort::Translucent);
    }

    /// These are translucent, and as bright by night as by day.
    pub fn draw_glowing(
        &mut self,
        mesh: &Arc<Mesh>,
        copies: impl IntoIterator<Item = (Affine3A, Colour)>,
    ) {
        self.add(mesh, copies, Sort::Glowing);
    }

    fn add(
        &mut self,
        mesh: &Arc<Mesh>,
        copies: impl IntoIterator<Item = (Affine3A, Colour)>,
        sort: Sort,
    ) {
        let nature = [Sort::Afloat, Sort::Glowing].map(|it| f32::from(sort == it));
        let first = self.instances.len();
        let copies = copies.into_iter().take(MAX_INSTANCES - first);
        self.instances.extend(copies.map(|(transform, tint)| Instance {
            transform: transform.to_cols_array(),
            tint,
            nature,
        }));
        if self.instances.len() > first && !mesh.indices.is_empty() {
            self.batches.push(Batch {
                mesh: mesh.clone(),
                instances: first as u32..self.instances.len() as u32,
                is_translucent: matches!(sort, Sort::Translucent | Sort::Glowing),
            });
        }
    }
}
