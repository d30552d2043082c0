//! Mends what iris leaves pointing at the old memory of an image that the interop flush has moved.

use crate::gl::sys::*;
use crate::gl::{Channels, Component, Current, Format, Hidden, Kind, Object, Result, Target};

/// The targets that a view of a shareable texture can have, each with the query for its binding.
const VIEW_TARGETS: [(GLenum, GLenum); 8] = [
    (GL_TEXTURE_2D, GL_TEXTURE_BINDING_2D),
    (GL_TEXTURE_2D_ARRAY, GL_TEXTURE_BINDING_2D_ARRAY),
    (GL_TEXTURE_CUBE_MAP, GL_TEXTURE_BINDING_CUBE_MAP),
    (GL_TEXTURE_3D, GL_TEXTURE_BINDING_3D),
    (GL_TEXTURE_RECTANGLE, GL_TEXTURE_BINDING_RECTANGLE),
    (GL_TEXTURE_1D, GL_TEXTURE_BINDING_1D),
    (GL_TEXTURE_1D_ARRAY, GL_TEXTURE_BINDING_1D_ARRAY),
    (GL_TEXTURE_CUBE_MAP_ARRAY, GL_TEXTURE_BINDING_CUBE_MAP_ARRAY),
];

/// A view always has a generated name, and Mesa generates the lowest that is free. The search for
/// views ends after so many unused names in a row.
const LONGEST_GAP: u32 = 1 << 14;

/// Each move searches them all, so in a larger group the time would grow with the square.
const MOST_TEXTURES: usize = 4096;

impl Current<'_> {
    /// Has the samplers, image units and framebuffers of this context reach the new memory, and
    /// those of the application's other contexts when each is next seen.
    pub(in crate::gl) fn follow_moved_image(&self, image: Object) -> Result<()> {
        if image.target.kind != Kind::Renderbuffer {
            self.group.call(|hidden| hidden.drop_sampler_views(image))?;
        }
        self.group.refresher.note_moved_image();
        if self.is_hidden() {
            return Ok(());
        }
        self.catch_up_with_moved_images()
    }

    /// Mesa ignores a framebuffer that is bound again, so drawing is turned to another first.
    pub(super) fn refresh_framebuffer(&self) -> Result<()> {
        let format = Format::new(Channels::Rgba, Component::Unorm8);
        let scratch = self
            .group
            .call(|hidden| hidden.create_image(Target::RENDERBUFFER, format, [1; 3], 1))?;
        let gl = self.gl;
        let bound = gl.integer(GL_DRAW_FRAMEBUFFER_BINDING) as u32;
        let discards = gl.glIsEnabled(GL_RASTERIZER_DISCARD) != 0;
        let mut other = 0;
        gl.glGenFramebuffers(1, &mut other);
        gl.glBindFramebuffer(GL_DRAW_FRAMEBUFFER, other);
        let point = GL_COLOR_ATTACHMENT0;
        gl.glFramebufferRenderbuffer(GL_DRAW_FRAMEBUFFER, point, GL_RENDERBUFFER, scratch.name);
        if discards {
            gl.glDisable(GL_RASTERIZER_DISCARD);
        }
        // This clears nothing, but hands the framebuffer to the driver.
        gl.glClear(0);
        if discards {
            gl.glEnable(GL_RASTERIZER_DISCARD);
        }
        gl.glBindFramebuffer(GL_DRAW_FRAMEBUFFER, bound);
        gl.glDeleteFramebuffers(1, &other);
        gl.glDeleteRenderbuffers(1, &scratch.name);
        Ok(())
    }
}

impl Hidden<'_> {
    /// Has every context make its samplers anew for `texture`, and for the views on its storage.
    /// Binding it again would give them the new address with the old layout.
    fn drop_sampler_views(&self, texture: Object) -> Result<()> {
        let target = texture.target.bind_name;
        let bound = self.bind(texture)?;
        self.drop_bound_sampler_views(target);
        let width = self.viewable_width(target);
        drop(bound);
        if let Some(width) = width {
            self.drop_sampler_views_of_relatives(width);
        }
        // A target that this version of GL lacks, or that a name does not have, was refused.
        self.take_error();
        Ok(())
    }

    /// Whether `texture` may have views, among more textures than are searched for them.
    pub(in crate::gl) fn views_are_out_of_reach(&self, texture: Object) -> Result<bool> {
        let _bound = self.bind(texture)?;
        let may_have_views = self.viewable_width(texture.target.bind_name).is_some();
        Ok(may_have_views && self.texture_names().nth(MOST_TEXTURES).is_some())
    }

    fn texture_names(&self) -> impl Iterator<Item = u32> {
        let is_texture = |name: &u32| self.gl.glIsTexture(*name) != 0;
        let after = move |last: &u32| (last + 1..=last + LONGEST_GAP).find(is_texture);
        std::iter::successors(after(&0), after)
    }

    /// GL does not say which textures share storage, so this takes all that could by their width.
    fn drop_sampler_views_of_relatives(&self, width: u32) {
        let gl = self.gl;
        for name in self.texture_names() {
            let takes_it = |(target, binding): &(GLenum, GLenum)| {
                gl.glBindTexture(*target, name);
                gl.integer(*binding) as u32 == name
            };
            let Some((target, _)) = VIEW_TARGETS.into_iter().find(takes_it) else {
                continue;
            };
            let other = self.viewable_width(target);
            if other.is_some_and(|other| are_in_one_chain(width, other)) {
                self.drop_bound_sampler_views(target);
            }
            gl.glBindTexture(target, 0);
        }
    }

    /// Of the bound texture, if it has colour and the immutable storage that views need.
    fn viewable_width(&self, target: GLenum) -> Option<u32> {
        let (mut is_immutable, mut width, mut depth_bits) = (0, 0, 0);
        let image = match target {
            GL_TEXTURE_CUBE_MAP => GL_TEXTURE_CUBE_MAP_POSITIVE_X,
            _ => target,
        };
        let gl = self.gl;
        gl.glGetTexParameteriv(target, GL_TEXTURE_IMMUTABLE_FORMAT, &mut is_immutable);
        gl.glGetTexLevelParameteriv(image, 0, GL_TEXTURE_WIDTH, &mut width);
        gl.glGetTexLevelParameteriv(image, 0, GL_TEXTURE_DEPTH_SIZE, &mut depth_bits);
        (is_immutable != 0 && width > 0 && depth_bits == 0).then_some(width as u32)
    }

    /// Mesa drops them when this parameter changes. It means nothing to a colour texture, so no
    /// thread that samples meanwhile sees a difference.
    fn drop_bound_sampler_views(&self, target: GLenum) {
        let mut mode = 0;
        let name = GL_DEPTH_STENCIL_TEXTURE_MODE;
        self.gl.glGetTexParameteriv(target, name, &mut mode);
        let other = match mode as GLenum {
            GL_STENCIL_INDEX => GL_DEPTH_COMPONENT,
            _ => GL_STENCIL_INDEX,
        };
        self.gl.glTexParameteri(target, name, other as i32);
        self.gl.glTexParameteri(target, name, mode);
    }
}

/// Whether two widths can be those of levels of one texture.
fn are_in_one_chain(a: u32, b: u32) -> bool {
    let (narrow, wide) = (a.min(b), a.max(b));
    wide >> (wide.ilog2() - narrow.ilog2()) == narrow
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn widths_are_related_by_halving_and_rounding_down() {
        assert!(are_in_one_chain(1283, 1283) && are_in_one_chain(320, 1283));
        assert!(are_in_one_chain(1283, 1));
        assert!(!are_in_one_chain(1283, 642) && !are_in_one_chain(1920, 1080));
    }
}
