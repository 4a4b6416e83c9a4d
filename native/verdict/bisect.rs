//! Narrows a list down to the part that has some effect.

use super::Cancelled;

/// Halves `items`, which have the effect, for as long as one half still has it.
pub fn narrow<T: Clone>(
    items: &[T],
    mut has_effect: impl FnMut(&[T]) -> Result<bool, Cancelled>,
) -> Result<Vec<T>, Cancelled> {
    let mut items = items;
    while items.len() > 1 {
        let (early, late) = items.split_at(items.len() / 2);
        // The later half first: the nearer a class, the less can have undone its effect.
        if has_effect(late)? {
            items = late;
        } else if has_effect(early)? {
            items = early;
        } else {
            break;
        }
    }
    Ok(items.to_vec())
}
