//! Collects the meshes to draw in one frame, so that the code that builds a scene needs no access to the GPU.

use std::{ops::Range, sync::Arc};

use bytemuck::{Pod, Zeroable};
use glam::{Affine3A, Mat4, Vec3};

use crate::window::{
    mesh::{Colour, Mesh},
    settings::Quality,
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
    wave_offset: [f32; 4],
}

impl Frame {
    pub fn new(clip_from_world: Mat4, eye: Vec3, [x, y]: [f32; 2], time: f32) -> Self {
        let world_from_clip = clip_from_world.inverse().to_cols_array();
        Self {
            clip_from_world: clip_from_world.to_cols_array(),
            world_from_clip,
            eye: eye.into(),
            time,
            wave_offset: [x, y, 0.0, 0.0],
        }
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Instance {
    transform: [f32; 12],
    tint: Colour,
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
        self.add(mesh, copies, false);
    }

    /// These are unlit, and hide nothing.
    pub fn draw_translucent(
        &mut self,
        mesh: &Arc<Mesh>,
        copies: impl IntoIterator<Item = (Affine3A, Colour)>,
    ) {
        self.add(mesh, copies, true);
    }

    fn add(
        &mut self,
        mesh: &Arc<Mesh>,
        copies: impl IntoIterator<Item = (Affine3A, Colour)>,
        is_translucent: bool,
    ) {
        let first = self.instances.len();
        let copies = copies.into_iter().take(MAX_INSTANCES - first);
        self.instances.extend(
            copies.map(|(transform, tint)| Instance { transform: transform.to_cols_array(), tint }),
        );
        if self.instances.len() > first && !mesh.indices.is_empty() {
            self.batches.push(Batch {
                mesh: mesh.clone(),
                instances: first as u32..self.instances.len() as u32,
                is_translucent,
            });
        }
    }
}
