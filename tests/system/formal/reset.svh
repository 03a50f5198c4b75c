// From any state, every valid is low from the fourth cycle of reset on.
always @* if (age >= 4 && !aresetn)
    valids_are_low: assert (!m_axi_arvalid && !m_axi_awvalid && !m_axi_wvalid
        && !s_axil_bvalid && !s_axil_rvalid && !irq);
