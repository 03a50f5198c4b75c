// SPDX-License-Identifier: MIT OR Apache-2.0
// A PC has no device tree. This gives uio_pdrv_genirq what a board's node would: the served engine's registers and
// interrupt, and a region of memory that the kernel's command line has reserved.

#include <linux/module.h>
#include <linux/pci.h>
#include <linux/platform_device.h>
#include <linux/uio_driver.h>

static ulong memory, memory_bytes;
module_param(memory, ulong, 0);
module_param(memory_bytes, ulong, 0);

static int __init add_card(void)
{
	struct pci_dev *function = pci_get_class(0x120000, NULL);
	struct uio_info info = { .name = "tilewright@40000000", .version = "1" };
	struct resource maps[2] = { [1] = DEFINE_RES_MEM(memory, memory_bytes) };

	if (!function || pci_enable_device(function))
		return -ENODEV;
	pci_set_master(function);
	info.irq = function->irq;
	maps[0] = (struct resource)DEFINE_RES_MEM(pci_resource_start(function, 0), pci_resource_len(function, 0));
	return PTR_ERR_OR_ZERO(platform_device_register_resndata(NULL, "uio_pdrv_genirq", 0, maps, 2, &info, sizeof(info)));
}
module_init(add_card);

// The kernel lends its platform bus only to modules that declare a licence which it knows.
MODULE_LICENSE("Dual MIT/GPL");
