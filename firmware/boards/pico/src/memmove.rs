//! A `memmove` of a few instructions, where the compiler's takes 1.3 KB. Only signals move many bytes.

#[unsafe(no_mangle)]
unsafe extern "C" fn __aeabi_memmove(to: *mut u8, from: *const u8, count: usize) {
    let is_backwards = to.addr() > from.addr();
    for done in 0..count {
        let at = if is_backwards { count - 1 - done } else { done };
        // SAFETY: the caller's ranges are this long. It is volatile, or the loop would become this call.
        unsafe { to.add(at).write_volatile(from.add(at).read()) }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __aeabi_memmove8(to: *mut u8, from: *const u8, count: usize) {
    // SAFETY: it asks no more of its caller.
    unsafe { __aeabi_memmove(to, from, count) }
}
