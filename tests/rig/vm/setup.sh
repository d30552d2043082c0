# shellcheck shell=bash
# As `soft`, but in a virtual machine whose kernel has udmabuf, so that the DMA-BUFs are real.

# Debian 12's own kernel lacks udmabuf. The pattern finds whichever one its backports now offer.
fill_guest() {
    local directory=$1 unpacked=$1/kernel initramfs=$1/initramfs version module
    need_packages busybox-static kmod cpio xz-utils
    mkdir -p "$unpacked" "$initramfs"/{bin,modules}
    unpack_packages "$unpacked" bookworm-backports '?reverse-depends(?exact-name(linux-image-amd64))'
    mv "$unpacked"/boot/vmlinuz-* "$directory/vmlinuz"
    [[ -d $unpacked/lib ]] || ln -s usr/lib "$unpacked/lib"
    version=$(basename "$unpacked"/lib/modules/*)
    /sbin/depmod -b "$unpacked" "$version"
    # In the order of loading, each after what it needs.
    /sbin/modprobe -d "$unpacked" -S "$version" --all --show-depends virtio_pci 9pnet_virtio 9p |
        awk '$1 == "insmod" && !seen[$2]++ { print $2 }' | while read -r module; do
        xz --decompress --force --stdout "$module" >"$initramfs/modules/${module##*/}"
        echo "${module##*/}" >>"$initramfs/modules/order"
    done
    cp /bin/busybox "$initramfs/bin"
    cp "$RIG/init" "$initramfs"
    (cd "$initramfs" && find . | cpio --quiet --create --format newc) >"$directory/initrd"
    rm -rf "$unpacked" "$initramfs"
}

# Prints the emulator's path. Debian 12's cannot be installed beside the qemu-utils of its backports,
# so there it is unpacked. It finds its modules and firmware from its own place.
emulator() {
    local root=
    if [[ -x /usr/bin/qemu-system-x86_64 || $(dpkg-query -W qemu-utils 2>/dev/null) != *~bpo12* ]]; then
        need_packages qemu-system-x86
    else
        need_packages libaio1 libbpf1 libcapstone4 libfdt1 libfuse3-3 libglib2.0-0 libgnutls30 \
            libjpeg62-turbo libnuma1 libpixman-1-0 libpmem1 libpng16-16 librdmacm1 libsasl2-2 \
            libseccomp2 libslirp0 liburing2 libvdeplug2
        root=$(unpacked_packages qemu bookworm qemu-system-{x86,common,data} seabios)
    fi
    echo "$root/usr/bin/qemu-system-x86_64"
}

private_caches
recent_mesa
llvmpipe
software_device
need_packages xvfb
qemu=$(emulator)
guest=$(cached guest "$(<"$RIG/init")" fill_guest)
# Kernels that were compiled for the host's processor may not suit the guest's.
rig_default ZEGLASS_CACHE_DIR "$RIG_TMP/compiled"
# shellcheck disable=SC2034 # For run_in_rig.
RIG_WRAPPER=("$RIG/boot" "$qemu" "$guest" "$RIG_TMP")
